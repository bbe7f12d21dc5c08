/* Between the halves of a surrogate pair, the state's code holds the other half. */
#include <errno.h>
#include <uchar.h>

size_t mbrtoc32(char32_t *restrict result, const char *restrict text, size_t count,
                mbstate_t *restrict state)
{
    static mbstate_t own;
    wchar_t code;
    size_t used = mbrtowc(&code, text, count, state ? state : &own);
    if (result && text && used <= 4)
        *result = code;
    return used;
}

size_t c32rtomb(char *restrict text, char32_t code, mbstate_t *restrict state)
{
    return wcrtomb(text, code, state);
}

size_t mbrtoc16(char16_t *restrict result, const char *restrict text, size_t count,
                mbstate_t *restrict state)
{
    static mbstate_t own;
    if (!state)
        state = &own;
    char32_t code = state->__character;
    size_t used = (size_t)-3;
    if (code && !state->__missing) {
        state->__character = 0;
    } else if ((used = mbrtoc32(&code, text, count, state)) > 4) {
        return used;
    } else if (code > 0xffff) {
        state->__character = 0xdc00 | (code & 0x3ff);
        code = 0xd7c0 + (code >> 10);
    }
    if (result && text)
        *result = code;
    return used;
}

size_t c16rtomb(char *restrict text, char16_t unit, mbstate_t *restrict state)
{
    static mbstate_t own;
    if (!state)
        state = &own;
    char32_t first = state->__character;
    state->__character = 0;
    if (!text)
        unit = 0;
    if (first && unit >> 10 != 0xdc00 >> 10) {
        errno = EILSEQ;
        return (size_t)-1;
    }
    if (!first && unit >> 10 == 0xd800 >> 10) {
        state->__character = unit;
        return 0;
    }
    return wcrtomb(text, first ? (first - 0xd7c0) << 10 | (unit & 0x3ff) : unit, state);
}
