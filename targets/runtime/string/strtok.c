#include <string.h>

char *strtok_r(char *restrict text, const char *restrict separators, char **restrict rest)
{
    if (!text && !(text = *rest))
        return NULL;
    text += strspn(text, separators);
    char *end = text + strcspn(text, separators);
    *rest = *end ? end + 1 : NULL;
    if (end == text)
        return NULL;
    *end = 0;
    return text;
}

char *strtok(char *restrict text, const char *restrict separators)
{
    static char *rest;
    return strtok_r(text, separators, &rest);
}
