#include "stream.h"

size_t fwrite(const void *restrict data, size_t size, size_t count, FILE *restrict stream)
{
    size_t total = size * count;
    if (!total)
        return 0;
    size_t done = __stream_write(stream, data, total);
    return done == total ? count : done / size;
}
