#include <stdlib.h>

typedef unsigned long integer;
#include "parse_integer.h"

long strtol(const char *restrict text, char **restrict end, int base)
{
    return parse_integer(text, end, base, 1);
}

unsigned long strtoul(const char *restrict text, char **restrict end, int base)
{
    return parse_integer(text, end, base, 0);
}
