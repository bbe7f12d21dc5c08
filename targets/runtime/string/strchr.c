#include <string.h>

char *strchr(const char *text, int c)
{
    for (; (unsigned char)*text != (unsigned char)c; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}
