#include <string.h>

char *strncat(char *restrict destination, const char *restrict from, size_t count)
{
    char *to = destination + strlen(destination);
    for (; count && *from; count--)
        *to++ = *from++;
    *to = 0;
    return destination;
}
