#include <string.h>

void *memchr(const void *memory, int byte, size_t count)
{
    for (const unsigned char *at = memory; count; count--, at++)
        if (*at == (unsigned char)byte)
            return (void *)at;
    return NULL;
}
