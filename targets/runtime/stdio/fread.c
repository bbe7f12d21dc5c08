#include <string.h>
#include "stream.h"

size_t fread(void *restrict data, size_t size, size_t count, FILE *restrict stream)
{
    size_t total = size * count, left = total;
    if (!total || !__stream_start_reading(stream))
        return 0;
    for (char *to = data; left;) {
        size_t got;
        if (stream->__read == stream->__read_end && left >= stream->__size) {
            if (!(got = __stream_read_through(stream, to, left)))
                break;
        } else {
            if (__stream_look(stream) == EOF)
                break;
            got = stream->__read_end - stream->__read;
            if (got > left)
                got = left;
            memcpy(to, stream->__read, got);
            stream->__read += got;
        }
        to += got;
        left -= got;
    }
    return left ? (total - left) / size : count;
}
