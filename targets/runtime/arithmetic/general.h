/* The general routines, written once for both formats. The including file defines WIDTH as 32 or
 * 64, and uses the ones it needs. */
#ifndef ARITHMETIC_GENERAL_H
#define ARITHMETIC_GENERAL_H

#include "soft.h"

#if WIDTH == 32
typedef float real;
typedef uint32_t bits;
#define FRACTION 23
#define BIAS 127
#define real_from float_from
#define round_real __float_round
#else
typedef double real;
typedef uint64_t bits;
#define FRACTION 52
#define BIAS 1023
#define real_from double_from
#define round_real __double_round
#endif

#define SIGN ((bits)1 << (WIDTH - 1))
#define UNIT ((bits)1 << FRACTION)
#define INFINITE (SIGN - UNIT)
#define QUIET (UNIT / 2)
#define SPARE (WIDTH - 1 - FRACTION) /* the bits of a word above a significand */

#if HAS_FAST_PATHS
#define GENERAL static COLD __attribute__((__unused__))
#else
#define GENERAL static inline
#endif

/* Shifts right, keeping in the lowest bit whether any was lost. */
static inline bits shift_sticky(bits value, unsigned count)
{
    if (count >= WIDTH)
        return value != 0;
#if __SIZEOF_POINTER__ == 2
    for (; count >= 8; count -= 8)
        value = value >> 8 | ((unsigned char)value != 0);
    for (; count; count--)
        value = value >> 1 | (value & 1);
    return value;
#else
    return value >> count | ((value & (((bits)1 << count) - 1)) != 0);
#endif
}

static inline real general_round(int negative, int exponent, bits significand)
{
    bits sign = negative ? SIGN : 0;
    if (!significand)
        return real_from(sign);
    int field = exponent + WIDTH - 1 + BIAS;
    for (; !(significand >> (WIDTH - 8)); significand <<= 8)
        field -= 8;
    for (; !(significand & SIGN); significand += significand)
        field--;
    if (field > 2 * BIAS)
        return real_from(sign | INFINITE);
    if (field < 1) {
        significand = shift_sticky(significand, 1 - field);
        field = 1;
    }
    unsigned rest = significand & ((1U << SPARE) - 1);
    significand >>= SPARE;
    /* The leading bit adds one to the exponent, and so does a carry out of rounding. */
    significand += (rest | ((unsigned)significand & 1)) > 1U << (SPARE - 1);
    return real_from(sign | (((bits)(field - 1) << FRACTION) + significand));
}

/* Splits a finite magnitude that is not zero. The significand's top bit is UNIT. */
static inline int split(bits *magnitude)
{
    int field = *magnitude >> FRACTION;
    if (field)
        *magnitude = (*magnitude & (UNIT - 1)) | UNIT;
    else
        for (field = 1; *magnitude < UNIT; field--)
            *magnitude += *magnitude;
    return field - BIAS - FRACTION;
}

/* The first operand that is a NaN, or else a new one. */
static inline real not_a_number(bits a, bits b)
{
    return real_from(((a & ~SIGN) > INFINITE ? a : (b & ~SIGN) > INFINITE ? b : INFINITE) | QUIET);
}

GENERAL real general_add(bits a, bits b)
{
    bits large = a & ~SIGN, small = b & ~SIGN, leader = a;
    int subtract = ((a ^ b) & SIGN) != 0;
    if (large < small) {
        large = small;
        small = a & ~SIGN;
        leader = b;
    }
    if (large > INFINITE || (small == INFINITE && subtract))
        return not_a_number(a, b);
    if (large == small && subtract)
        return real_from(0);
    if (large == INFINITE || !small)
        return real_from(leader);
    int exponent = split(&large), distance = exponent - split(&small);
    large <<= SPARE - 1;
    small = shift_sticky(small << (SPARE - 1), distance);
    return round_real((leader & SIGN) != 0, exponent - (SPARE - 1),
                      subtract ? large - small : large + small);
}

GENERAL real general_multiply(bits a, bits b)
{
    bits x = a & ~SIGN, y = b & ~SIGN, sign = (a ^ b) & SIGN;
    if (x >= INFINITE || y >= INFINITE)
        return x > INFINITE || y > INFINITE || !x || !y ? not_a_number(a, b)
                                                         : real_from(sign | INFINITE);
    if (!x || !y)
        return real_from(sign);
    int exponent = split(&x);
    exponent += split(&y);
#if __SIZEOF_POINTER__ == 2
    /* Adds from the multiplier's low end, shifting the product out as it goes. */
    bits product = 0;
    unsigned char lost = 0;
    x <<= SPARE - 1;
    for (; !(unsigned char)y; y >>= 8)
        continue;
    for (; y; y >>= 1) {
        lost |= product;
        product >>= 1;
        if (y & 1)
            product += x;
    }
    return round_real(sign != 0, exponent + FRACTION - (SPARE - 1), product | (lost & 1));
#elif WIDTH == 32
    uint64_t product = (uint64_t)x * y;
    return round_real(sign != 0, exponent + 16, product >> 16 | ((uint16_t)product != 0));
#else
    uint32_t x_low = x, x_high = x >> 32, y_low = y, y_high = y >> 32;
    uint64_t low = (uint64_t)x_low * y_low;
    uint64_t middle = (uint64_t)x_low * y_high + (uint64_t)x_high * y_low + (low >> 32);
    uint64_t top = ((uint64_t)x_high * y_high << 22) + (middle >> 10);
    return round_real(sign != 0, exponent + 42, top | (((uint32_t)low | (middle & 0x3ff)) != 0));
#endif
}

GENERAL real general_divide(bits a, bits b)
{
    bits x = a & ~SIGN, y = b & ~SIGN, sign = (a ^ b) & SIGN;
    if (x > INFINITE || y > INFINITE || (x == y && (!x || x == INFINITE)))
        return not_a_number(a, b);
    if (x == INFINITE || !y)
        return real_from(sign | INFINITE);
    if (!x || y == INFINITE)
        return real_from(sign);
    int exponent = split(&x);
    exponent -= split(&y);
    bits quotient = 0;
    for (int step = FRACTION + 4; step; step--, x += x) {
        quotient += quotient;
        if (x >= y) {
            x -= y;
            quotient |= 1;
        }
    }
    return round_real(sign != 0, exponent - (FRACTION + 3), quotient | (x != 0));
}

/* Read as unsigned, the numbers from +0 to infinity rise, and those from -0 fall. */
INLINE int is_less(bits a, bits b)
{
    if (a <= INFINITE)
        return a < b && b <= INFINITE;
    if ((bits)(a - SIGN) > INFINITE)
        return 0;
    return b <= INFINITE ? (a | b) != SIGN : b >= SIGN && b < a;
}

INLINE int is_at_most(bits a, bits b)
{
    if (a <= INFINITE)
        return b <= INFINITE ? a <= b : (a ^ b) == SIGN && !a;
    if ((bits)(a - SIGN) > INFINITE)
        return 0;
    return b <= INFINITE || (b >= SIGN && b <= a);
}

INLINE int is_different(bits a, bits b)
{
    return a == b ? (a & ~SIGN) > INFINITE : (a | b) != SIGN;
}

#endif
