#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

int mbtowc(wchar_t *restrict result, const char *restrict text, size_t count)
{
    size_t used = text ? mbrtowc(result, text, count, &(mbstate_t){0}) : 0;
    if (used <= 4)
        return used;
    errno = EILSEQ;
    return -1;
}

int mblen(const char *text, size_t count)
{
    return mbtowc(NULL, text, count);
}

int wctomb(char *text, wchar_t code)
{
    return text ? (int)wcrtomb(text, code, NULL) : 0;
}

size_t mbsrtowcs(wchar_t *restrict to, const char **restrict from, size_t limit,
                 mbstate_t *restrict state)
{
    /* Counting alone leaves the state as it was. */
    mbstate_t copy = state ? *state : (mbstate_t){0};
    const char *at = *from;
    size_t count = 0;
    for (; !to || count < limit; count++) {
        size_t used = mbrtowc(to ? to + count : NULL, at, 4, to && state ? state : &copy);
        if (used == 0 || used > 4) {
            if (to)
                *from = used ? at : NULL;
            return used ? used : count;
        }
        at += used;
    }
    *from = at;
    return count;
}

size_t wcsrtombs(char *restrict to, const wchar_t **restrict from, size_t limit,
                 mbstate_t *restrict state)
{
    size_t count = 0;
    for (const wchar_t *at = *from; !to || count < limit; at++) {
        char bytes[4];
        size_t length = wcrtomb(bytes, *at, state);
        if (length > 4)
            return length;
        if (to) {
            if (length > limit - count)
                break;
            memcpy(to + count, bytes, length);
            *from = *at ? at + 1 : NULL;
        }
        if (!*at)
            break;
        count += length;
    }
    return count;
}

size_t mbstowcs(wchar_t *restrict to, const char *restrict from, size_t limit)
{
    const char *at = from;
    return mbsrtowcs(to, &at, limit, NULL);
}

size_t wcstombs(char *restrict to, const wchar_t *restrict from, size_t limit)
{
    const wchar_t *at = from;
    return wcsrtombs(to, &at, limit, NULL);
}
