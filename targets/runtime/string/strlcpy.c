#define _GNU_SOURCE
#include <string.h>

size_t strlcpy(char *restrict to, const char *restrict from, size_t size)
{
    if (size) {
        *to = 0;
        strncat(to, from, size - 1);
    }
    return strlen(from);
}
