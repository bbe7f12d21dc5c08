#define WIDTH 64
#include "general.h"

double __divdf3(double left, double right)
{
    uint64_t a = double_bits(left), b = double_bits(right);
#if HAS_FAST_PATHS
    /* Both exponents from -255 to 256, so the result is normal. */
    if (LIKELY(!(((a + 0x5000000000000000) | (b + 0x5000000000000000)) & 0x6000000000000000))) {
        uint64_t top = (a & ~(UNIT - 1)) - (b & ~(UNIT - 1));
        a = (a & (UNIT - 1)) | UNIT;
        b = (b & (UNIT - 1)) | UNIT;
        if (a < b) {
            a *= 2;
            top -= UNIT;
        }
        /* Two divisions by b's top 32 bits, rounded up, give 54 bits that are at most 1 too small.
         * The remainders are small, so 64 wrapping bits hold them exactly. */
        uint64_t divisor = (b >> 21) + 1;
        uint64_t first = (a << 10) / divisor;
        uint64_t halfway = (((a << 31) - first * b) * 2 / divisor + (first << 22)) | 1;
        return double_from(((halfway * b - (a << 53)) >> 63) + halfway / 2 + top +
                           (BIAS - 1) * UNIT);
    }
#endif
    return general_divide(a, b);
}
