/* Software floating point, rounding to nearest even.
 *
 * The general routines take any operands and suit any machine. With 64-bit words, a fast path for
 * operands of ordinary size comes first, and leaves the rest to them. A new NaN is positive.
 */
#ifndef ARITHMETIC_SOFT_H
#define ARITHMETIC_SOFT_H

#include "bits.h"

#define HAS_FAST_PATHS (__SIZEOF_POINTER__ == 8)

/* Rounds significand * 2^exponent. The lowest bit stands for all that were lost before, in which
 * case at least two bits more than the format's must be present. */
float __float_round(int negative, int exponent, uint32_t significand);
double __double_round(int negative, int exponent, uint64_t significand);

/* Shortens a significand for __float_round. */
static inline float float_round_wide(int negative, int exponent, uint64_t significand)
{
    if (significand >> 32) {
        int zeros = __builtin_clzll(significand);
        significand <<= zeros;
        exponent += 32 - zeros;
        significand = significand >> 32 | ((uint32_t)significand != 0);
    }
    return __float_round(negative, exponent, significand);
}

#endif
