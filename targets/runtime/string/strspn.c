#include <string.h>

size_t strspn(const char *text, const char *set)
{
    const char *at = text;
    while (*at && strchr(set, *at))
        at++;
    return at - text;
}
