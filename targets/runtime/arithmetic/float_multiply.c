#define WIDTH 32
#include "general.h"

float __mulsf3(float left, float right)
{
#if HAS_FAST_PATHS
    uint64_t a = float_bits(left), b = float_bits(right);
    /* Both exponents from -31 to 32, so the result is normal. */
    if (UNLIKELY(((a + 0x50000000) | (b + 0x50000000)) & 0x60000000)) {
        if (b & (SIGN - 1) ? !(a & (SIGN - 1)) && (b & (SIGN - 1)) < INFINITE
                           : (a & (SIGN - 1)) < INFINITE)
            return float_from((a ^ b) & SIGN);
        return general_multiply(a, b);
    }
    /* The signs add up like the exponents; what carries out of 32 bits is dropped. */
    uint64_t top = (a & ~(UNIT - 1)) + (b & ~(UNIT - 1));
    uint64_t product = ((a & (UNIT - 1)) | UNIT) * ((b & (UNIT - 1)) | UNIT);
    if (product >> 47)
        return float_from((((product >> 24 & 1) + product + 0x7fffff) >> 24) + top - BIAS * UNIT);
    return float_from((((product >> 23 & 1) + product + 0x3fffff) >> 23) + top - (BIAS + 1) * UNIT);
#else
    return general_multiply(float_bits(left), float_bits(right));
#endif
}
