#define WIDTH 64
#include "general.h"

double __muldf3(double left, double right)
{
    uint64_t a = double_bits(left), b = double_bits(right);
#if HAS_FAST_PATHS
    /* Both exponents from -255 to 256, so the result is normal. */
    if (LIKELY(!(((a + 0x5000000000000000) | (b + 0x5000000000000000)) & 0x6000000000000000))) {
        uint64_t top = (a & ~(UNIT - 1)) + (b & ~(UNIT - 1));
        a = (a & (UNIT - 1)) | UNIT;
        b = (b & (UNIT - 1)) | UNIT;
        /* The product's bits from 52 up come from 26-bit halves, and the rest from a * b. */
        uint64_t a_low = a & 0x3ffffff, b_low = b & 0x3ffffff;
        uint64_t middle = (a_low * b_low >> 26) + (a >> 26) * b_low + (b >> 26) * a_low;
        uint64_t high = (middle >> 26) + (a >> 26) * (b >> 26);
        if (high >> 53)
            return double_from((((high >> 1 & 1) | a * b << 11) > SIGN) + (high >> 1) + top -
                               BIAS * UNIT);
        return double_from((((high & 1) | a * b << 12) > SIGN) + high + top - (BIAS + 1) * UNIT);
    }
    if (b * 2 != 0 ? a * 2 == 0 && b * 2 < INFINITE * 2 : a * 2 < INFINITE * 2)
        return double_from((a ^ b) & SIGN);
#endif
    return general_multiply(a, b);
}
