#include <string.h>

char *strcpy(char *restrict destination, const char *restrict from)
{
    for (char *to = destination; (*to = *from); to++)
        from++;
    return destination;
}
