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

/* On narrow words each 64-bit operation is long, so the helpers must stay out of line. */
#if HAS_FAST_PATHS
#define HOT __attribute__((__always_inline__))
#define SHARED
#else
#define HOT __attribute__((__noinline__))
#define SHARED __attribute__((__noinline__))
#endif

#define ONE_BITS UINT64_C(0x3ff0000000000000)
#define POWER_OF_TWO(n) ((extended){DOUBLE_SIGN, n, 0})
#define ONE POWER_OF_TWO(0)
#define PI ((extended){0xc90fdaa22168c235, 1, 0})
#define COUNT(table) (sizeof(table) / sizeof *(table))

#define add __extended_add
#define subtract __extended_subtract
#define multiply __extended_multiply
#define divide __extended_divide

extended __extended_add(extended a, extended b);
extended __extended_subtract(extended a, extended b);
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
uint64_t __polynomial(uint64_t x, const uint64_t *terms, size_t count, int alternating,
                      int precise);
/* x * (1 + fraction) or x * (1 - fraction), for a Q64 fraction below a half. */
extended __adjust(extended x, uint64_t fraction, int downward);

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

static inline extended scaled(extended x, int power)
{
    x.exponent += power;
    return x;
}

/* significand * 2^exponent. */
SHARED extended __normalized(int negative, int exponent, uint64_t significand);

static inline extended from_unsigned(unsigned value)
{
    return __normalized(0, 0, value);
}

/* An infinity comes out as 2^1024. */
SHARED extended __unpack(double x);

SHARED double __pack(extended x);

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
SHARED uint64_t __fraction_of(extended x);

/* The top half of a product, at most 2 too small. */
HOT uint64_t __high_product(uint64_t a, uint64_t b);

HOT fixed __full_product(uint64_t a, uint64_t b);

HOT fixed __fixed_add(fixed a, fixed b);

HOT fixed __fixed_negated_if(int negative, fixed a);

/* An unsigned shift, by any count. */
SHARED fixed __fixed_shift_right(fixed a, unsigned count);

/* Shifts left until the top bit is set, and gives the count. */
SHARED int __fixed_normalize(fixed *a);

SHARED extended __from_fixed(fixed a, int fraction_bits);

/* x must be small enough to fit. */
SHARED fixed __to_fixed(extended x, int fraction_bits);

#endif
