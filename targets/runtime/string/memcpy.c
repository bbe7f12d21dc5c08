#include <string.h>
#include "word.h"

void *memcpy(void *restrict destination, const void *restrict source, size_t count)
{
    char *to = destination;
    const char *from = source;
#ifdef BY_WORDS
    /* The last word overlaps the one before, so no loop over bytes is left. */
    if (count >= 8) {
        char *last = to + count - 8;
        WORD(last) = WORD(from + count - 8);
        if (count > 64) {
            char *stop = last - 56;
            do {
                WORD(to) = WORD(from);
                WORD(to + 8) = WORD(from + 8);
                WORD(to + 16) = WORD(from + 16);
                WORD(to + 24) = WORD(from + 24);
                WORD(to + 32) = WORD(from + 32);
                WORD(to + 40) = WORD(from + 40);
                WORD(to + 48) = WORD(from + 48);
                WORD(to + 56) = WORD(from + 56);
                from += 64;
                to += 64;
            } while (to < stop);
        }
        for (; to < last; to += 8, from += 8)
            WORD(to) = WORD(from);
    } else if (count >= 4) {
        HALF_WORD(to) = HALF_WORD(from);
        HALF_WORD(to + count - 4) = HALF_WORD(from + count - 4);
    } else if (count) {
        to[0] = from[0];
        to[count / 2] = from[count / 2];
        to[count - 1] = from[count - 1];
    }
#else
    for (char *end = to + count; to != end;)
        *to++ = *from++;
#endif
    return destination;
}
