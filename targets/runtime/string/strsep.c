#include <string.h>

char *strsep(char **rest, const char *separators)
{
    char *text = *rest;
    if (text && (*rest = strpbrk(text, separators)))
        *(*rest)++ = 0;
    return text;
}
