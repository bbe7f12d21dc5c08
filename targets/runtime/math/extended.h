/* The arithmetic inside libm: integers only.
 *
 * A function unpacks its argument to 64 significant bits, works to about 60, and rounds once. Its
 * kernel reduces the argument and sums a polynomial in fixed point; "Qn" means n fraction bits.
 * Kernels take a flag, `precise`, without which they do only what a float needs.
 */
#ifndef MATH_EXTENDED_H
#define MATH_EXTENDED_H

#include <errno.h>
#include <math.h>
#include <stddef.h>
#include "../arithmetic/bit_length.h"
#include "../arithmetic/soft.h"

/* The value is significand * 2^(exponent - 63). The significand is 0 or has its top bit set. */
typedef struct {
    uint64_t significand;
    int exponent, negative;
} extended;

/* A 128-bit two's complement integer. */
typedef struct {
    uint64_t high, low;
} fixed;

#define ONE_BITS UINT64_C(0x3ff0000000000000)
#define POWER_OF_TWO(n) ((extended){DOUBLE_SIGN, n, 0})
#define ONE POWER_OF_TWO(0)
#define PI ((extended){0xc90fdaa22168c235, 1, 0})
#define COUNT(table) (sizeof(table) / sizeof *(table))

extended __extended_add(extended a, extended b);
extended __extended_multiply(extended a, extended b);
extended __extended_divide(extended a, extended b);
extended __extended_sqrt(extended x);
/* The square root of a number from 2^62 up, rounded down. */
uint64_t __integer_sqrt(uint64_t square);
/* Rounds significand * 2^exponent, and sets errno if that overflows or underflows. */
double __round_in_range(int negative, int exponent, uint64_t significand);
/* Rounds a result to float in the same way. */
float __narrow(double value);
/* These set errno and give NaN, or an infinity. */
double __domain_error(void);
double __pole_error(int negative);

/* Sums terms[i] * x^i, or terms[i] * (-x)^i, all in Q64. */
uint64_t __polynomial(uint64_t x, const uint64_t *terms, size_t count, int alternating, int precise);
/* x * (1 + fraction) or x * (1 - fraction), for a Q64 fraction below a half. */
extended __adjust(extended x, uint64_t fraction, int subtract);

/* e^z for a Q64 z smaller than 2^13. */
extended __exp_fixed(fixed z, int precise);
extended __exp(extended x, int precise);
extended __expm1(extended x);
/* The Q64 product of a Q117 logarithm and y, kept smaller than 2^13. */
fixed __scale_logarithm(fixed logarithm, extended y);
/* The logarithm of x's magnitude, in Q117. */
fixed __log_fixed(extended x, int precise);
extended __log(extended x, int precise);
extended __log1p(extended x);
/* sin(r + quadrant * pi/2), for r up to pi/4. */
extended __sine(extended r, unsigned quadrant, int precise);

static inline extended add(extended a, extended b)
{
    return __extended_add(a, b);
}

static inline extended negated(extended x)
{
    x.negative = !x.negative;
    return x;
}

static inline extended with_sign(extended x, int negative)
{
    x.negative = negative;
    return x;
}

static inline extended subtract(extended a, extended b)
{
    return __extended_add(a, negated(b));
}

static inline extended multiply(extended a, extended b)
{
    return __extended_multiply(a, b);
}

static inline extended divide(extended a, extended b)
{
    return __extended_divide(a, b);
}

static inline extended scaled(extended x, int power)
{
    x.exponent += power;
    return x;
}

/* significand * 2^exponent. */
static inline extended normalized(int negative, int exponent, uint64_t significand)
{
    int zeros = significand ? __builtin_clzll(significand) : 0;
    return (extended){significand << zeros, exponent + 63 - zeros, negative};
}

static inline extended from_unsigned(unsigned value)
{
    return normalized(0, 0, value);
}

/* An infinity comes out as 2^1024. */
static inline extended unpack(double x)
{
    uint64_t bits = double_bits(x);
    int field = bits >> 52 & 0x7ff;
    if (UNLIKELY(!field))
        return normalized(bits >> 63, -1074, bits & (DOUBLE_UNIT - 1));
    return (extended){bits << 11 | DOUBLE_SIGN, field - 1023, bits >> 63};
}

static inline double pack(extended x)
{
    if (UNLIKELY((unsigned)(x.exponent + 1022) >= 2045 || !x.significand))
        return __round_in_range(x.negative, x.exponent - 63, x.significand);
    uint64_t top = (uint64_t)(unsigned)(x.exponent + 1022 + 2048 * x.negative) << 52;
    return double_from(top + ((x.significand >> 10) + 1) / 2);
}

/* The bits without the sign, which order as the magnitudes do. */
static inline uint64_t size_bits(double x)
{
    return double_bits(x) & ~DOUBLE_SIGN;
}

static inline int is_nan(double x)
{
    return size_bits(x) > DOUBLE_INFINITY;
}

static inline int is_infinite(double x)
{
    return size_bits(x) == DOUBLE_INFINITY;
}

static inline int is_finite(double x)
{
    return size_bits(x) < DOUBLE_INFINITY;
}

static inline int is_negative(double x)
{
    return double_bits(x) >> 63;
}

/* Whether x is zero, infinite or NaN. */
static inline int is_special(double x)
{
    return size_bits(x) - 1 >= DOUBLE_INFINITY - 1;
}

/* The magnitude of a number below 1, in Q64. */
static inline uint64_t fraction_of(extended x)
{
    return x.exponent < -64 || !x.significand ? 0 : x.significand >> (-1 - x.exponent);
}

/* The top half of a product, at most 2 too small. */
static inline uint64_t high_product(uint64_t a, uint64_t b)
{
    return (a >> 32) * (b >> 32) + ((a >> 32) * (uint32_t)b >> 32) + ((uint32_t)a * (b >> 32) >> 32);
}

static inline fixed full_product(uint64_t a, uint64_t b)
{
    uint64_t first = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
    uint64_t second = (uint32_t)a * (b >> 32) + (uint32_t)first;
    return (fixed){(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b};
}

static inline fixed fixed_add(fixed a, fixed b)
{
    a.low += b.low;
    return (fixed){a.high + b.high + (a.low < b.low), a.low};
}

static inline fixed fixed_negated_if(int negative, fixed a)
{
    return negative ? (fixed){~a.high + !a.low, -a.low} : a;
}

/* An unsigned shift, by any count. */
static inline fixed fixed_shift_right(fixed a, unsigned count)
{
    if (count >= 64)
        return (fixed){0, count < 128 ? a.high >> (count - 64) : 0};
    return (fixed){a.high >> count, a.low >> count | a.high << 1 << (63 - count)};
}

/* Shifts left until the top bit is set, and gives the count. */
static inline int fixed_normalize(fixed *a)
{
    int words = 0;
    if (!a->high) {
        if (!a->low)
            return 0;
        *a = (fixed){a->low, 0};
        words = 64;
    }
    int zeros = __builtin_clzll(a->high);
    *a = (fixed){a->high << zeros | a->low >> 1 >> (63 - zeros), a->low << zeros};
    return words + zeros;
}

static inline extended from_fixed(fixed a, int fraction_bits)
{
    int negative = a.high >> 63;
    a = fixed_negated_if(negative, a);
    int exponent = 127 - fraction_bits - fixed_normalize(&a);
    return (extended){a.high, exponent, negative};
}

/* x must be small enough to fit. */
static inline fixed to_fixed(extended x, int fraction_bits)
{
    fixed a = fixed_shift_right((fixed){x.significand, 0}, 127 - fraction_bits - x.exponent);
    return fixed_negated_if(x.negative, a);
}

#endif
