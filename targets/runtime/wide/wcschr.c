#include <wchar.h>

wchar_t *wcschr(const wchar_t *text, wchar_t c)
{
    for (; *text != c; text++)
        if (!*text)
            return NULL;
    return (wchar_t *)text;
}

wchar_t *wcsrchr(const wchar_t *text, wchar_t c)
{
    for (size_t i = wcslen(text) + 1; i--;)
        if (text[i] == c)
            return (wchar_t *)text + i;
    return NULL;
}

size_t wcsspn(const wchar_t *text, const wchar_t *set)
{
    size_t length = 0;
    while (text[length] && wcschr(set, text[length]))
        length++;
    return length;
}

size_t wcscspn(const wchar_t *text, const wchar_t *set)
{
    size_t length = 0;
    while (!wcschr(set, text[length]))
        length++;
    return length;
}

wchar_t *wcspbrk(const wchar_t *text, const wchar_t *set)
{
    text += wcscspn(text, set);
    return *text ? (wchar_t *)text : NULL;
}

wchar_t *wcsstr(const wchar_t *text, const wchar_t *pattern)
{
    size_t length = wcslen(pattern);
    while (wcsncmp(text, pattern, length))
        if (!*text++)
            return NULL;
    return (wchar_t *)text;
}

wchar_t *wcstok(wchar_t *restrict text, const wchar_t *restrict separators, wchar_t **restrict rest)
{
    if (!text && !(text = *rest))
        return NULL;
    text += wcsspn(text, separators);
    if ((*rest = wcspbrk(text, separators)))
        *(*rest)++ = 0;
    return *text ? text : NULL;
}
