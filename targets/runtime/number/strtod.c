#include <ctype.h>
#include <stdlib.h>
#include "../arithmetic/bits.h"
#include "source.h"

static uint64_t parse(const char *text, char **end, int precision)
{
    const char *start = text;
    while (isspace(*start))
        start++;
    unsigned char *cursor = (unsigned char *)start;
    struct source source = {.cursor = &cursor, .limit = SIZE_MAX};
    uint64_t bits = __parse_float(&source, precision);
    if (end)
        *end = (char *)(source.accepted ? start + source.accepted : text);
    return bits;
}

float strtof(const char *restrict text, char **restrict end)
{
    return float_from(parse(text, end, 24));
}

double strtod(const char *restrict text, char **restrict end)
{
    return double_from(parse(text, end, 53));
}

long double strtold(const char *restrict text, char **restrict end)
{
    return strtod(text, end);
}

double atof(const char *text)
{
    return strtod(text, NULL);
}
