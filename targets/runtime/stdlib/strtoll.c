#include <inttypes.h>
#include <stdlib.h>

#if __SIZEOF_LONG__ == 8
#define parse_integer(text, end, base, is_signed) \
    (is_signed ? (unsigned long)strtol(text, end, base) : strtoul(text, end, base))
#else
typedef unsigned long long integer;
#include "parse_integer.h"
#endif

long long strtoll(const char *restrict text, char **restrict end, int base)
{
    return parse_integer(text, end, base, 1);
}

unsigned long long strtoull(const char *restrict text, char **restrict end, int base)
{
    return parse_integer(text, end, base, 0);
}

intmax_t strtoimax(const char *restrict text, char **restrict end, int base)
{
    return strtoll(text, end, base);
}

uintmax_t strtoumax(const char *restrict text, char **restrict end, int base)
{
    return strtoull(text, end, base);
}
