#include <string.h>
#include "word.h"

void *memchr(const void *memory, int byte, size_t count)
{
    const unsigned char *at = memory;
#ifdef BY_WORDS
    for (uint64_t pattern = (unsigned char)byte * EVERY_BYTE; count >= 8; count -= 8, at += 8) {
        uint64_t differences = WORD(at) ^ pattern;
        if (HAS_ZERO_BYTE(differences))
            break;
    }
#endif
    for (; count; count--, at++)
        if (*at == (unsigned char)byte)
            return (void *)at;
    return NULL;
}
