#include <string.h>

char *strncpy(char *restrict destination, const char *restrict from, size_t count)
{
    char *to = destination;
    for (; count && (*to = *from); count--)
        to++, from++;
    memset(to, 0, count);
    return destination;
}
