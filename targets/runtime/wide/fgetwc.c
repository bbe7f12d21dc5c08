#include <wchar.h>
#include "../stdio/stream.h"

wint_t fgetwc(FILE *stream)
{
    mbstate_t state = {0};
    wchar_t code;
    size_t used;
    fwide(stream, 1);
    do {
        int c = fgetc(stream);
        if (c == EOF && mbsinit(&state))
            return WEOF;
        used = mbrtowc(&code, &(char){c}, 1, &state);
    } while (used == (size_t)-2);
    if (used != (size_t)-1)
        return code;
    stream->__flags |= FAILED;
    return WEOF;
}

wint_t getwc(FILE *stream)
{
    return fgetwc(stream);
}

wint_t getwchar(void)
{
    return fgetwc(stdin);
}

wint_t ungetwc(wint_t c, FILE *stream)
{
    char bytes[4];
    size_t length = c == WEOF ? (size_t)-1 : wcrtomb(bytes, c, NULL);
    if (length > 4)
        return WEOF;
    fwide(stream, 1);
    while (length--)
        if (ungetc((unsigned char)bytes[length], stream) == EOF)
            return WEOF;
    return c;
}

wchar_t *fgetws(wchar_t *restrict text, int size, FILE *restrict stream)
{
    if (size <= 0)
        return NULL;
    int length = 0;
    for (wint_t c = 0; length < size - 1 && c != '\n'; text[length++] = c) {
        if ((c = fgetwc(stream)) == WEOF) {
            if (!length || !feof(stream))
                return NULL;
            break;
        }
    }
    text[length] = 0;
    return text;
}
