#define WIDTH 32
#include "bit_length.h"
#include "general.h"

#if HAS_FAST_PATHS
/* The sum is formed on the larger operand's own bits, with 30 more below them. So unless the
 * exponent changes, one addition and one rounding finish it. */
#define EXTRA 30
#define BINADE (UINT64_C(1) << (FRACTION + EXTRA))

/* What aligns the smaller significand. The index is the difference of the operands' top 9 bits, so
 * it is 256 more when their signs differ. From 32 places on, it changes nothing. */
#define FACTOR(distance) (UINT64_C(1) << ((distance) < EXTRA ? EXTRA - (distance) : 0))
#define ROW4(sign, d) sign FACTOR(d), sign FACTOR(d + 1), sign FACTOR(d + 2), sign FACTOR(d + 3)
#define ROW16(sign, d) ROW4(sign, d), ROW4(sign, d + 4), ROW4(sign, d + 8), ROW4(sign, d + 12)
static const uint64_t factors[384] = {ROW16(+, 0), ROW16(+, 16), [256] = ROW16(-, 0), ROW16(-, 16)};

INLINE float rounded(uint64_t sum)
{
    return float_from(((sum >> EXTRA & 1) + sum + ((1 << (EXTRA - 1)) - 1)) >> EXTRA);
}

/* A difference that lost more than one leading bit, or changed sign. It is exact. */
static float cancelled(uint64_t sum, uint64_t base)
{
    uint64_t significand = sum - base + BINADE;
    if (!significand)
        return float_from(0);
    if (significand >> 63) {
        significand = -significand;
        base ^= (uint64_t)SIGN << EXTRA;
    }
    significand >>= EXTRA - 1;
    uint64_t length = bit_length32(significand);
    return float_from((base >> EXTRA) + (length - 26) * UNIT + (significand << 24 >> length));
}

INLINE float add_ordered(uint64_t large, uint64_t small, uint64_t factor)
{
    uint64_t sum = factor * ((small & (UNIT - 1)) | UNIT) + (large << EXTRA);
    if (LIKELY(sum >> (FRACTION + EXTRA) == large >> FRACTION))
        return rounded(sum);
    uint64_t base = (large & ~(uint64_t)(UNIT - 1)) << EXTRA;
    if (base + BINADE - 1 < sum && sum < base + 3 * BINADE)
        return rounded((sum + base + BINADE) / 2);
    if (base - sum <= BINADE / 2)
        return rounded(2 * sum - base);
    return cancelled(sum, base);
}

INLINE float add(uint64_t a, uint64_t b)
{
    /* Both exponents from -63 to 64. */
    if (UNLIKELY(!((a + 0x20000000) & (b + 0x20000000) & 0x40000000))) {
        if (!(b & (SIGN - 1)) && (a & (SIGN - 1)) - 1 < INFINITE)
            return float_from(a);
        if (!(a & (SIGN - 1)) && (b & (SIGN - 1)) <= INFINITE)
            return float_from(b == SIGN ? a : b);
        return general_add(a, b);
    }
    uint64_t distance = (a >> FRACTION) - (b >> FRACTION);
    if (distance & 128)
        return add_ordered(b, a, factors[-distance & 511]);
    return add_ordered(a, b, factors[distance & 511]);
}
#else
#define add general_add
#endif

float __addsf3(float a, float b)
{
    return add(float_bits(a), float_bits(b));
}

float __subsf3(float a, float b)
{
    return add(float_bits(a), float_bits(b) ^ SIGN);
}
