#include <string.h>

size_t strlcat(char *restrict to, const char *restrict from, size_t size)
{
    size_t used = strnlen(to, size);
    if (used < size)
        strncat(to + used, from, size - used - 1);
    return used + strlen(from);
}
