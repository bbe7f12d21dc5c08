/* A power series below 1, and a continued fraction from 1 on. */
#include "extended.h"

static const extended two_over_root_pi = {0x906eba8214db688d, 0, 0};

/* 1 / (n! * (2n + 1)), from n = 1. */
static const uint64_t terms[] = {
    0x5555555555555555, 0x199999999999999a, 0x0618618618618618, 0x012f684bda12f685,
    0x0031a6031a6031a6, 0x0007007007007007, 0x0000ddebbc99a778, 0x0000187a00187a00,
    0x0000026eef8aaad2, 0x000000385c60a90e, 0x00000004ad9cc42b, 0x000000005bd12385,
    0x00000000068a27ba, 0x00000000006f55e0, 0x000000000006f189, 0x000000000000685d,
    0x00000000000005ca, 0x000000000000004e, 0x0000000000000004,
};

static extended small_erf(extended x)
{
    if (!x.significand)
        return x;
    uint64_t square = __fraction_of(multiply(x, x));
    uint64_t curve = __polynomial(square, terms, COUNT(terms), 1, 1);
    return multiply(__adjust(x, __full_product(square, curve).high, 1), two_over_root_pi);
}

/* For x's magnitude. */
static extended large_erfc(extended x)
{
    x.negative = 0;
    if (x.exponent > 5)
        x.exponent = 5;
    extended square = multiply(x, x), twice = scaled(square, 1), tail = {0, 0, 0};
    for (unsigned n = 8 + (square.exponent < 8 ? 128 >> square.exponent : 0); n; n--)
        tail = divide(multiply(from_unsigned(2 * n - 1), from_unsigned(2 * n)),
                      subtract(add(twice, from_unsigned(4 * n + 1)), tail));
    extended bell = __exp_fixed(__scale_logarithm(__to_fixed(x, 117), negated(x)), 1);
    return divide(multiply(multiply(bell, x), two_over_root_pi), subtract(add(twice, ONE), tail));
}

double erf(double x)
{
    if (is_nan(x))
        return x;
    extended a = __unpack(x);
    return __pack(a.exponent < 0 ? small_erf(a)
                                 : with_sign(subtract(ONE, large_erfc(a)), a.negative));
}

double erfc(double x)
{
    if (!is_finite(x))
        return is_nan(x) ? x : is_negative(x) ? 2 : 0;
    extended a = __unpack(x);
    if (a.exponent < 0)
        return __pack(subtract(ONE, small_erf(a)));
    return __pack(a.negative ? subtract(POWER_OF_TWO(1), large_erfc(a)) : large_erfc(a));
}

float erff(float x)
{
    return __narrow(erf(x));
}

long double erfl(long double x)
{
    return erf(x);
}

float erfcf(float x)
{
    return __narrow(erfc(x));
}

long double erfcl(long double x)
{
    return erfc(x);
}
