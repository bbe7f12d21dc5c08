#include <string.h>

void *memccpy(void *restrict destination, const void *restrict source, int stop, size_t count)
{
    unsigned char *to = destination;
    for (const unsigned char *from = source; count; count--)
        if ((*to++ = *from++) == (unsigned char)stop)
            return to;
    return NULL;
}
