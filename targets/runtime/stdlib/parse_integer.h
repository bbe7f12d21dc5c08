/* The body of the strtol family. The including file names its unsigned type `integer`. */
#ifndef STDLIB_PARSE_INTEGER_H
#define STDLIB_PARSE_INTEGER_H

#include <ctype.h>
#include <errno.h>
#include "digit.h"

static integer parse_integer(const char *text, char **end, int base, int is_signed)
{
    const char *at = text;
    if (end)
        *end = (char *)text;
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    while (isspace(*at))
        at++;
    int negative = *at == '-';
    if (negative || *at == '+')
        at++;
    if ((base == 0 || base == 16) && *at == '0' && (at[1] | 32) == 'x' && isxdigit(at[2])) {
        at += 2;
        base = 16;
    } else if (base == 0) {
        base = *at == '0' ? 8 : 10;
    }

    integer limit = is_signed ? (integer)-1 / 2 + negative : (integer)-1, value = 0;
    const char *first = at;
    int overflow = 0;
    for (unsigned digit; (digit = digit_value(*at)) < (unsigned)base; at++) {
        /* The first test spares small values the division. */
        if (value > (integer)-1 / 128 && value > (limit - digit) / base)
            overflow = 1;
        value = value * base + digit;
    }
    if (end && at != first)
        *end = (char *)at;
    if (overflow) {
        errno = ERANGE;
        return limit;
    }
    return negative ? -value : value;
}

#endif
