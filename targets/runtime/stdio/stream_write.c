#include <string.h>
#include "stream.h"

size_t __stream_write_through(FILE *stream, const void *data, size_t count)
{
    size_t done = 0;
    while (done < count) {
        ptrdiff_t written = __sys_write(stream->__fd, (const char *)data + done, count - done);
        if (written <= 0) {
            errno = written ? -written : EIO;
            stream->__flags |= FAILED;
            break;
        }
        done += written;
    }
    return done;
}

int __stream_drain(FILE *stream)
{
    if (!BUFFERS_IN_USE || !stream->__write)
        return 0;
    size_t pending = stream->__write - stream->__buffer;
    stream->__write = stream->__write_end = NULL;
    return __stream_write_through(stream, stream->__buffer, pending) == pending ? 0 : EOF;
}

void __stream_drain_all(void)
{
    __stream_drain(stdout);
    __stream_drain(stderr);
    for (FILE *stream = __streams; stream; stream = stream->__next)
        __stream_drain(stream);
}

static size_t write_buffered(FILE *stream, const void *data, size_t count)
{
    if (count > (size_t)(stream->__write_end - stream->__write)) {
        if (__stream_drain(stream))
            return 0;
        if (stream->__flags & UNBUFFERED || count >= stream->__size)
            return __stream_write_through(stream, data, count);
        if (stream->__flags & MAYBE_TERMINAL && __sys_is_terminal(stream->__fd))
            stream->__line_end = '\n';
        stream->__flags &= ~MAYBE_TERMINAL;
        stream->__write = stream->__buffer;
        stream->__write_end = stream->__buffer + stream->__size;
        __exit_flush = __stream_drain_all;
    }
    memcpy(stream->__write, data, count);
    stream->__write += count;
    if (stream->__line_end == '\n' && memchr(data, '\n', count) && __stream_drain(stream))
        return 0;
    return count;
}

size_t __stream_write(FILE *stream, const void *data, size_t count)
{
    if (!stream->__write) {
        if (!(stream->__flags & WRITABLE)) {
            stream->__flags |= FAILED;
            errno = EBADF;
            return 0;
        }
        stream->__flags |= BYTE_ORIENTED;
        stream->__read = stream->__read_end = NULL;
    }
    if (!BUFFERS_IN_USE)
        return __stream_write_through(stream, data, count);
    return write_buffered(stream, data, count);
}
