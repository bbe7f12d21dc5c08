#include <errno.h>
#include <stdint.h>
#include <wchar.h>
#include "utf8.h"

size_t mbrtowc(wchar_t *restrict result, const char *restrict text, size_t count,
               mbstate_t *restrict state)
{
    static mbstate_t own;
    if (!state)
        state = &own;
    if (!text)
        return mbrtowc(NULL, "", 1, state);
    for (size_t used = 0; used < count;) {
        unsigned char byte = text[used++];
        if (state->__missing) {
            if (!is_continuation(byte))
                goto invalid;
            state->__character = state->__character << 6 | (byte & 0x3f);
            /* The second byte shows up overlong forms, surrogates and values out of range. */
            char shortest[4];
            if (__utf8_encode(shortest, state->__character << 6 * --state->__missing) != state->__length)
                goto invalid;
        } else if (byte < 0x80) {
            state->__character = byte;
        } else if (byte >= 0xc2 && byte <= 0xf4) {
            state->__length = 2 + (byte >= 0xe0) + (byte >= 0xf0);
            state->__missing = state->__length - 1;
            state->__character = byte & 0x7f >> state->__length;
        } else {
            goto invalid;
        }
        if (!state->__missing) {
            if (result)
                *result = state->__character;
            state->__character = 0;
            return byte ? used : 0;
        }
    }
    return (size_t)-2;
invalid:
    *state = (mbstate_t){0};
    errno = EILSEQ;
    return (size_t)-1;
}

size_t mbrlen(const char *restrict text, size_t count, mbstate_t *restrict state)
{
    static mbstate_t own;
    return mbrtowc(NULL, text, count, state ? state : &own);
}

int mbsinit(const mbstate_t *state)
{
    return !state || (!state->__missing && !state->__character);
}
