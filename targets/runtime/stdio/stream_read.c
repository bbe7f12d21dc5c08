#include "stream.h"

int __stream_start_reading(FILE *stream)
{
    if (stream->__read)
        return 1;
    if (!(stream->__flags & READABLE)) {
        stream->__flags |= FAILED;
        errno = EBADF;
        return 0;
    }
    if (stream->__write && __exit_flush)
        __exit_flush();
    route_stdin();
    stream->__flags |= BYTE_ORIENTED;
    stream->__read = stream->__read_end = stream->__buffer;
    return 1;
}

size_t __stream_read_through(FILE *stream, void *data, size_t count)
{
    if (stream->__flags & AT_END)
        return 0;
#ifdef __TILECC_HOST_CALLS__
    /* A prompt must appear before its answer is awaited. */
    if (stream->__fd == 0 && __exit_flush)
        __exit_flush();
#endif
    ptrdiff_t got = checked(__sys_read(stream->__fd, data, count));
    if (got > 0)
        return got;
    stream->__flags |= got ? FAILED : AT_END;
    return 0;
}

int __stream_look(FILE *stream)
{
    if (stream->__read == stream->__read_end) {
        if (!__stream_start_reading(stream))
            return EOF;
        size_t wanted = stream->__flags & UNBUFFERED ? 1 : stream->__size;
        size_t got = __stream_read_through(stream, stream->__buffer, wanted);
        stream->__read = stream->__buffer;
        stream->__read_end = stream->__buffer + got;
        if (!got)
            return EOF;
    }
    return *stream->__read;
}
