#include "system.h"

#ifndef __TILECC_HOST_CALLS__
void __console_write(const void *buffer, size_t count)
{
    for (const unsigned char *at = buffer, *end = at + count; at != end; at++)
        __console_write_byte(*at);
}

#ifdef __TILECC_UNICODE_CONSOLE__
/* Gathers UTF-8 into a code point. Bytes that belong to no sequence are dropped. */
void __console_write_high_byte(unsigned byte)
{
    static unsigned code, missing;
    if (byte >= 0xc0) {
        missing = 1 + (byte >= 0xe0) + (byte >= 0xf0);
        code = byte & 0x3f >> missing;
    } else if (missing) {
        code = code << 6 | (byte & 0x3f);
        if (!--missing)
            __console_put(code);
    }
}
#endif
#endif
