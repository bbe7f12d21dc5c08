#include <string.h>
#include "word.h"

int memcmp(const void *left, const void *right, size_t count)
{
    const unsigned char *a = left, *b = right, *end = a + count;
#ifdef BY_WORDS
    for (const unsigned char *stop = end - count % 8; a != stop && WORD(a) == WORD(b); a += 8)
        b += 8;
#endif
    for (; a != end; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}
