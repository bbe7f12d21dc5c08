#include "stream.h"

int fflush(FILE *stream)
{
    if (!BUFFERS_IN_USE)
        return 0;
    if (!stream) {
        int result = __stream_drain(stdout) | __stream_drain(stderr);
        for (stream = __streams; stream; stream = stream->__next)
            result |= __stream_drain(stream);
        return result;
    }
    /* What was read ahead goes back, if the file can seek. */
    ptrdiff_t unread = stream->__read_end - stream->__read;
    if (unread && __sys_seek(stream->__fd, -unread, SEEK_CUR) >= 0)
        stream->__read = stream->__read_end = NULL;
    return __stream_drain(stream);
}
