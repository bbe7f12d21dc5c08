#include <string.h>

char *stpncpy(char *restrict to, const char *restrict from, size_t count)
{
    return strncpy(to, from, count) + strnlen(from, count);
}
