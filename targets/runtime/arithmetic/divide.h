/* Division for a machine that has none at this width. The including file names the unsigned type
 * `whole`, and defines HALF as the type of half its size if that can be divided. A zero divisor
 * gives 0. */
#ifndef ARITHMETIC_DIVIDE_H
#define ARITHMETIC_DIVIDE_H

#define TOP_BIT ((whole)1 << (8 * sizeof(whole) - 1))

static whole divide(whole a, whole b, int want_remainder)
{
    if (!b)
        return 0;
    if (a < b)
        return want_remainder ? a : 0;
    whole quotient = 0;
#ifdef HALF
    enum { HALF_BITS = 4 * sizeof(whole), QUARTER_BITS = 2 * sizeof(whole) };
    if (!(a >> HALF_BITS))
        return want_remainder ? (HALF)a % (HALF)b : (HALF)a / (HALF)b;
    if (!(b >> QUARTER_BITS)) {
        /* Short division, with digits of a quarter of the width. */
        HALF rest = 0;
        for (int i = 0; i < 4; i++, a <<= QUARTER_BITS) {
            rest = rest << QUARTER_BITS | (HALF)(a >> (HALF_BITS + QUARTER_BITS));
            quotient = quotient << QUARTER_BITS | rest / (HALF)b;
            rest %= (HALF)b;
        }
        return want_remainder ? rest : quotient;
    }
#endif
    unsigned steps = 1;
    for (whole half = a >> 1; b <= half; b += b)
        steps++;
    do {
        quotient += quotient;
        if (a >= b) {
            a -= b;
            quotient |= 1;
        }
        b >>= 1;
    } while (--steps);
    return want_remainder ? a : quotient;
}

static whole divide_signed(whole a, whole b, int want_remainder)
{
    int negative = ((want_remainder ? a : a ^ b) & TOP_BIT) != 0;
    whole result = divide(a & TOP_BIT ? -a : a, b & TOP_BIT ? -b : b, want_remainder);
    return negative ? -result : result;
}

#endif
