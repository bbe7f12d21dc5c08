#include <string.h>
#include "word.h"

size_t strlen(const char *text)
{
    const char *at = text;
#ifdef BY_WORDS
    /* This reads up to 7 bytes past the end, which such a machine's flat memory allows. */
    while (!HAS_ZERO_BYTE(WORD(at)))
        at += 8;
#endif
    while (*at)
        at++;
    return at - text;
}
