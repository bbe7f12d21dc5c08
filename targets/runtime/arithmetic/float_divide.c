#define WIDTH 32
#include "general.h"

float __divsf3(float left, float right)
{
#if HAS_FAST_PATHS
    uint64_t a = float_bits(left), b = float_bits(right);
    /* Both exponents from -31 to 32, so the result is normal. */
    if (UNLIKELY(((a + 0x50000000) | (b + 0x50000000)) & 0x60000000)) {
        if (!(a & (SIGN - 1)) && (b & (SIGN - 1)) - 1 < INFINITE)
            return float_from((a ^ b) & SIGN);
        return general_divide(a, b);
    }
    uint64_t top = (a & ~(UNIT - 1)) - (b & ~(UNIT - 1));
    uint64_t quotient = ((a & (UNIT - 1)) | UNIT) * (1 << 25) / ((b & (UNIT - 1)) | UNIT);
    /* A quotient is never halfway between two floats, so the remainder does not matter. */
    if (quotient >> 25)
        return float_from((quotient + 2) / 4 + top + (BIAS - 1) * UNIT);
    return float_from((quotient + 1) / 2 + top + (BIAS - 2) * UNIT);
#else
    return general_divide(float_bits(left), float_bits(right));
#endif
}
