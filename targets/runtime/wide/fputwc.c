#include <wchar.h>
#include "../stdio/stream.h"

wint_t fputwc(wchar_t c, FILE *stream)
{
    char bytes[4];
    size_t length = wcrtomb(bytes, c, NULL);
    fwide(stream, 1);
    if (length <= 4 && __stream_write(stream, bytes, length) == length)
        return c;
    stream->__flags |= FAILED;
    return WEOF;
}

wint_t putwc(wchar_t c, FILE *stream)
{
    return fputwc(c, stream);
}

wint_t putwchar(wchar_t c)
{
    return fputwc(c, stdout);
}

int fputws(const wchar_t *restrict text, FILE *restrict stream)
{
    for (; *text; text++)
        if (fputwc(*text, stream) == WEOF)
            return EOF;
    return 1;
}
