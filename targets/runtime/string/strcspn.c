#include <string.h>

size_t strcspn(const char *text, const char *set)
{
    const char *at = text;
    while (!strchr(set, *at))
        at++;
    return at - text;
}
