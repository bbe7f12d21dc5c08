#include "utf8.h"

size_t __utf8_encode(char *bytes, uint32_t code)
{
    if (code < 0x80) {
        *bytes = code;
        return 1;
    }
    if (code > 0x10ffff || code - 0xd800 < 0x800)
        return 0;
    size_t count = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = count - 1; i; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    *bytes = 0xf00 >> count | code;
    return count;
}
