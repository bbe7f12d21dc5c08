#include <string.h>

char *strcasestr(const char *text, const char *pattern)
{
    size_t length = strlen(pattern);
    while (strncasecmp(text, pattern, length))
        if (!*text++)
            return NULL;
    return (char *)text;
}
