#include <string.h>

void *memmem(const void *memory, size_t size, const void *pattern, size_t length)
{
    for (const char *at = memory; size >= length; size--, at++)
        if (!memcmp(at, pattern, length))
            return (void *)at;
    return NULL;
}
