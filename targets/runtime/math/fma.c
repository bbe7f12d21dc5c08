#include "extended.h"

static fixed shift_sticky(fixed a, unsigned count)
{
    fixed shifted = __fixed_shift_right(a, count);
    int zeros = a.low ? __builtin_ctzll(a.low) : 64 + __builtin_ctzll(a.high);
    shifted.low |= count > (unsigned)zeros;
    return shifted;
}

/* x * y + z for finite numbers that are not zero. The lowest bit stands for all below it. */
static extended fused(extended x, extended y, extended z)
{
    fixed product = __full_product(x.significand >> 1, y.significand >> 1);
    fixed addend = {z.significand >> 3, z.significand << 61};
    int exponent = x.exponent + y.exponent;
    if (exponent < z.exponent) {
        product = shift_sticky(product, z.exponent - exponent);
        exponent = z.exponent;
    } else {
        addend = shift_sticky(addend, exponent - z.exponent);
    }
    fixed sum = __fixed_add(__fixed_negated_if(x.negative ^ y.negative, product),
                          __fixed_negated_if(z.negative, addend));
    int negative = sum.high >> 63;
    sum = __fixed_negated_if(negative, sum);
    exponent += 3 - __fixed_normalize(&sum);
    return (extended){sum.high | (sum.low != 0), exponent, negative};
}

double fma(double x, double y, double z)
{
    if (is_special(x) || is_special(y))
        return x * y + z;
    if (is_special(z))
        return size_bits(z) ? z : x * y;
    extended sum = fused(__unpack(x), __unpack(y), __unpack(z));
    return __round_in_range(sum.negative, sum.exponent - 63, sum.significand);
}

float fmaf(float x, float y, float z)
{
    if (is_special(x) || is_special(y) || is_special(z))
        return fma(x, y, z);
    extended sum = fused(__unpack(x), __unpack(y), __unpack(z));
    return float_round_wide(sum.negative, sum.exponent - 63, sum.significand);
}

long double fmal(long double x, long double y, long double z)
{
    return fma(x, y, z);
}
