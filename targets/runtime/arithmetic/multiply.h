/* Multiplication for a machine that has none at this width. The including file names the unsigned
 * type `whole`, and defines HALF as the type of half its size if that can be multiplied. */
#ifndef ARITHMETIC_MULTIPLY_H
#define ARITHMETIC_MULTIPLY_H

#ifdef HALF
static whole multiply(whole a, whole b)
{
    enum { HALF_BITS = 4 * sizeof(whole), QUARTER_BITS = 2 * sizeof(whole) };
    const HALF mask = ((HALF)1 << QUARTER_BITS) - 1;
    HALF a_low = a, b_low = b, a_high = a >> HALF_BITS, b_high = b >> HALF_BITS;
    HALF a0 = a_low & mask, a1 = a_low >> QUARTER_BITS, b0 = b_low & mask,
         b1 = b_low >> QUARTER_BITS;
    HALF low = a0 * b0;
    HALF first = a1 * b0 + (low >> QUARTER_BITS), second = a0 * b1 + (first & mask);
    HALF high = a1 * b1 + (first >> QUARTER_BITS) + (second >> QUARTER_BITS);
    high += a_high * b_low + a_low * b_high;
    return (whole)high << HALF_BITS | (HALF)(second << QUARTER_BITS) | (low & mask);
}
#else
/* Takes one step for each bit of the smaller operand. */
static whole multiply(whole a, whole b)
{
    whole product = 0;
    if (b >> (8 * sizeof(whole) - 1)) {
        a = -a;
        b = -b;
    }
    if (a < b) {
        whole smaller = a;
        a = b;
        b = smaller;
    }
    for (; b; b >>= 1, a += a)
        if (b & 1)
            product += a;
    return product;
}
#endif

#endif
