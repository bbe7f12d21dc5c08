#include <string.h>
#include "word.h"

void *memset(void *destination, int byte, size_t count)
{
    unsigned char *to = destination, *end = to + count;
#ifdef BY_WORDS
    if (count >= 8) {
        uint64_t fill = (unsigned char)byte * EVERY_BYTE;
        end -= 8;
        WORD(end) = fill;
        if (count > 64) {
            unsigned char *stop = end - 56;
            do {
                WORD(to) = WORD(to + 8) = WORD(to + 16) = WORD(to + 24) = fill;
                WORD(to + 32) = WORD(to + 40) = WORD(to + 48) = WORD(to + 56) = fill;
                to += 64;
            } while (to < stop);
        }
        for (; to < end; to += 8)
            WORD(to) = fill;
        return destination;
    }
#endif
    while (to != end)
        *to++ = byte;
    return destination;
}
