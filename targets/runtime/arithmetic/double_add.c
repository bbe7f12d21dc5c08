#define WIDTH 64
#include "bit_length.h"
#include "general.h"

#if HAS_FAST_PATHS
/* The aligned significand is added to the larger operand's own bits. `rest` is the part shifted
 * out, as a fraction of the last place; its lowest bit is always free to break ties. */
INLINE uint64_t rounding(uint64_t sum, uint64_t rest)
{
    return ((sum & 1) | rest) > SIGN;
}

/* A difference that may have left its binade. */
static double cancelled(uint64_t difference, uint64_t rest, uint64_t base)
{
    uint64_t significand = difference - base + UNIT;
    if (rest) {
        significand--;
        rest = -rest;
    }
    significand = significand * 2 + (rest >> 63);
    if (significand >= 2 * UNIT)
        return double_from(base);
    if (significand >= UNIT)
        return double_from(base - 2 * UNIT + significand + rounding(significand, rest * 2));
    if (!significand)
        return double_from(0);
    uint64_t length = bit_length64(significand);
    return double_from(base + (length - 55) * UNIT + (significand << (53 - length)));
}

INLINE double add_ordered(uint64_t large, uint64_t small)
{
    uint64_t distance = ((large >> FRACTION) - (small >> FRACTION)) & 0xfff;
    if (UNLIKELY(distance & 0x7c0))
        return double_from(large);
    uint64_t significand = (small & (UNIT - 1)) | UNIT;
    if (distance < 64) {
        uint64_t sum = large + (significand >> distance), rest = significand * 2 << (distance ^ 63);
        if (LIKELY((sum ^ large) < UNIT))
            return double_from(sum + rounding(sum, rest));
        uint64_t base = (large | (UNIT - 1)) + 1;
        rest = rest / 2 | sum << 63;
        sum = base + (sum - base) / 2;
        return double_from(sum + rounding(sum, rest));
    }
    distance &= 63;
    uint64_t difference = large - (significand >> distance);
    uint64_t rest = significand * 2 << (distance ^ 63);
    if (LIKELY(((difference - 1) ^ large) < UNIT))
        return double_from(difference - rounding(difference, rest));
    return cancelled(difference, rest, large & ~(UNIT - 1));
}

INLINE double add(uint64_t a, uint64_t b)
{
    /* Both exponents from -511 to 512. */
    if (UNLIKELY(!((a + SIGN / 4) & (b + SIGN / 4) & SIGN / 2))) {
        if (b * 2 == 0 && a * 2 - 1 < INFINITE * 2)
            return double_from(a);
        if (a * 2 == 0 && b * 2 <= INFINITE * 2)
            return double_from(b == SIGN ? a : b);
        return general_add(a, b);
    }
    return a * 2 < b * 2 ? add_ordered(b, a) : add_ordered(a, b);
}
#else
#define add general_add
#endif

double __adddf3(double a, double b)
{
    return add(double_bits(a), double_bits(b));
}

double __subdf3(double a, double b)
{
    return __adddf3(a, double_from(double_bits(b) ^ SIGN));
}
