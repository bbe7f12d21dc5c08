#include <errno.h>
#include <wchar.h>
#include "utf8.h"

size_t wcrtomb(char *restrict text, wchar_t code, mbstate_t *restrict state)
{
    (void)state;
    size_t length = text ? __utf8_encode(text, code) : 1;
    if (length)
        return length;
    errno = EILSEQ;
    return (size_t)-1;
}

wint_t btowc(int byte)
{
    return byte != -1 && (unsigned char)byte < 0x80 ? (unsigned char)byte : WEOF;
}

int wctob(wint_t code)
{
    return (uint32_t)code < 0x80 ? (int)code : -1;
}
