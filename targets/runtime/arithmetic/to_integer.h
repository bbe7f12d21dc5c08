/* Truncation to an integer. The including file names the unsigned result type `whole`. A value too
 * large for it gives the largest magnitude, and a negative one wraps. */
#ifndef ARITHMETIC_TO_INTEGER_H
#define ARITHMETIC_TO_INTEGER_H

#include "bits.h"

#define WHOLE_BITS (8 * (int)sizeof(whole))

/* `top` has the significand's leading bit at its top. */
INLINE whole truncated(int negative, unsigned field, unsigned bias, whole top, int is_signed)
{
    if (field < bias)
        return 0;
    if (UNLIKELY(field >= bias + WHOLE_BITS - is_signed))
        return is_signed ? (whole)-1 / 2 + negative : (whole)-1;
    whole magnitude = (top | (whole)1 << (WHOLE_BITS - 1)) >> (bias + WHOLE_BITS - 1 - field);
    return negative ? -magnitude : magnitude;
}

INLINE whole from_float(float value, int is_signed)
{
    uint32_t bits = float_bits(value);
    return truncated(bits >> 31, bits >> 23 & 0xff, 127, (whole)bits << (WHOLE_BITS - 24),
                     is_signed);
}

INLINE whole from_double(double value, int is_signed)
{
    uint64_t bits = double_bits(value);
    enum { SHIFT = WHOLE_BITS < 53 ? 0 : WHOLE_BITS - 53 };
    whole top = SHIFT ? (whole)bits << SHIFT : (whole)(bits >> 21);
    return truncated(bits >> 63, bits >> 52 & 0x7ff, 1023, top, is_signed);
}

#endif
