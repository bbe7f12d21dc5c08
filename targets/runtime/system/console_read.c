#include "../wide/utf8.h"
#include "system.h"

#ifndef __TILECC_HOST_CALLS__
#ifdef __TILECC_UNICODE_CONSOLE__
#define END_OF_INPUT 4

int __console_read_byte(void)
{
    static char bytes[4];
    static size_t next, count;
    if (next == count) {
        unsigned code = __console_get();
        if (code < 0x80)
            return code == END_OF_INPUT ? -1 : (int)code;
        next = 0;
        if (!(count = __utf8_encode(bytes, code)))
            return '?';
    }
    return (unsigned char)bytes[next++];
}
#endif

/* Stops after a line, as a terminal does, so that a dialogue can go on. */
ptrdiff_t __console_read(void *buffer, size_t count)
{
    unsigned char *start = buffer, *at = start;
    for (int c = 0; count && c != '\n' && (c = __console_read_byte()) >= 0; count--)
        *at++ = c;
    return at - start;
}
#endif
