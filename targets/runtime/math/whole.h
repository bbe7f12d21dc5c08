/* Rounding to a whole number, and stepping, for both formats. The including file defines WIDTH. */
#ifndef MATH_WHOLE_H
#define MATH_WHOLE_H

#include <errno.h>
#include <math.h>
#include "../arithmetic/general.h"

enum direction { DOWN, UP, TOWARD_ZERO, NEAREST_AWAY, NEAREST_EVEN };

INLINE real to_whole(bits x, enum direction direction)
{
    const bits one = (bits)BIAS << FRACTION;
    bits size = x & ~SIGN;
    int outward = direction == (x & SIGN ? DOWN : UP);
    if (size >= one + ((bits)FRACTION << FRACTION))
        return real_from(x);
    if (size < one) {
        if (direction >= NEAREST_AWAY)
            outward = size >= one - UNIT + (direction == NEAREST_EVEN);
        return real_from((x & SIGN) | (outward && size ? one : 0));
    }
    bits fraction = (UNIT - 1) >> ((size >> FRACTION) - BIAS);
    if (direction >= NEAREST_AWAY)
        x += fraction / 2 + (direction == NEAREST_AWAY || x & (fraction + 1));
    else if (outward)
        x += fraction;
    return real_from(x & ~fraction);
}

/* The neighbour of x above or below it. */
static inline real next_to(bits x, int upward)
{
    if (!(x & ~SIGN))
        x = upward ? 1 : SIGN | 1;
    else
        x += upward == !(x & SIGN) ? 1 : -1;
    if ((x & ~SIGN) < UNIT || (x & ~SIGN) == INFINITE)
        errno = ERANGE;
    return real_from(x);
}

#endif
