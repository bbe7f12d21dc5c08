#include <string.h>
#include "word.h"

void *memmove(void *destination, const void *source, size_t count)
{
    char *to = destination;
    const char *from = source;
    if ((uintptr_t)to - (uintptr_t)from >= count) {
        if ((uintptr_t)from - (uintptr_t)to >= count)
            return memcpy(destination, source, count);
        char *end = to + count;
#ifdef BY_WORDS
        for (char *stop = end - count % 8; to != stop; to += 8, from += 8)
            WORD(to) = WORD(from);
#endif
        while (to != end)
            *to++ = *from++;
    } else {
#ifdef BY_WORDS
        while (count >= 8) {
            count -= 8;
            WORD(to + count) = WORD(from + count);
        }
#endif
        while (count--)
            to[count] = from[count];
    }
    return destination;
}
