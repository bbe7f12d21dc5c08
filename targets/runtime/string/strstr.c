#include <string.h>

char *strstr(const char *text, const char *pattern)
{
    if (!*pattern)
        return (char *)text;
    for (; (text = strchr(text, *pattern)); text++) {
        size_t matched = 1;
        while (pattern[matched] && pattern[matched] == text[matched])
            matched++;
        if (!pattern[matched])
            return (char *)text;
        if (!text[matched])
            break;
    }
    return NULL;
}
