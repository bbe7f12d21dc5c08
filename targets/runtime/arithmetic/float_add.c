#define WIDTH 32
#include "bit_length.h"
#include "general.h"

#if HAS_FAST_PATHS
/* The smaller significand is added to the larger operand's fraction, which gets 30 more bits below
 * it. So unless the exponent changes, one addition and one rounding finish it. */
#define EXTRA 30
#define BINADE (UINT64_C(1) << (FRACTION + EXTRA))

/* What aligns the smaller significand. The index is the second operand's top 9 bits less the first's,
 * less 1, so it is 256 more when their signs differ. From 32 places on, it changes nothing. */
#define FACTOR(distance) (UINT64_C(1) << ((distance) < EXTRA ? EXTRA - (distance) : 0))
#define ROW4(sign, d, step) sign FACTOR(d), sign FACTOR(d step 1), sign FACTOR(d step 2), sign FACTOR(d step 3)
#define ROW8(sign, d, step) ROW4(sign, d, step), ROW4(sign, d step 4, step)
#define ROW16(sign, d, step) ROW8(sign, d, step), ROW8(sign, d step 8, step)
#define ROW32(sign, d, step) ROW16(sign, d, step), ROW16(sign, d step 16, step)
static const uint64_t factors[512] = {
    ROW32(+, 1, +), [224] = ROW32(-, 31, -), ROW32(-, 1, +), [480] = ROW32(+, 31, -),
};

/* A difference that lost more than one leading bit, or changed sign. It is exact. */
static float cancelled(uint64_t fraction, uint64_t top)
{
    uint64_t significand = fraction + BINADE;
    if (!significand)
        return float_from(0);
    if (significand >> 63) {
        significand = -significand;
        top ^= SIGN;
    }
    significand >>= EXTRA - 1;
    uint64_t length = bit_length32(significand);
    return float_from(top + (length - 26) * UNIT + (significand << 24 >> length));
}

INLINE float rounded(uint64_t fraction, uint64_t top)
{
    return float_from((((fraction >> EXTRA & 1) + fraction + ((1 << (EXTRA - 1)) - 1)) >> EXTRA) + top);
}

/* `flip` changes the sign of the larger operand. */
INLINE float add_ordered(uint64_t large, uint64_t small, uint64_t factor, uint64_t flip)
{
#define TOP ((large & ~(uint64_t)(UNIT - 1)) + flip)
    uint64_t fraction = factor * ((small & (UNIT - 1)) | UNIT) + ((large & (UNIT - 1)) << EXTRA);
    if (LIKELY(fraction < BINADE))
        return rounded(fraction, TOP);
    if (LIKELY(fraction < 3 * BINADE))
        return rounded((fraction + BINADE) / 2, TOP);
    if (fraction >= -(BINADE / 2))
        return rounded(2 * fraction, TOP);
    return cancelled(fraction, TOP);
}

/* `flip` changes the sign of `b`. */
INLINE float add(uint64_t a, uint64_t b, uint32_t flip)
{
    /* Both exponents from -63 to 64. */
    if (UNLIKELY(!((a + 0x20000000) & (b + 0x20000000) & 0x40000000))) {
        if (!(b & (SIGN - 1)) && (a & (SIGN - 1)) - 1 < INFINITE)
            return float_from(a);
        if (!(a & (SIGN - 1)) && (b & (SIGN - 1)) <= INFINITE)
            return float_from((b ^ flip) == SIGN ? a : b ^ flip);
        return general_add(a, b ^ flip);
    }
    uint64_t offset = ((((a | (UNIT - 1)) ^ ~(uint64_t)flip) + b) >> (FRACTION - 3)) & 511 * 8;
#define FACTOR_AT(offset) (*(const uint64_t *)((const char *)factors + (offset)))
    if (offset & 128 * 8)
        return add_ordered(a, b, FACTOR_AT(offset), 0);
    return add_ordered(b, a, FACTOR_AT(offset), flip);
}
#else
#define add(a, b, flip) general_add(a, (b) ^ (flip))
#endif

float __addsf3(float a, float b)
{
    return add(float_bits(a), float_bits(b), 0);
}

float __subsf3(float a, float b)
{
    return add(float_bits(a), float_bits(b), SIGN);
}
