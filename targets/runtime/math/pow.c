#include "extended.h"

static double power(double x, double y, int precise)
{
    if (!size_bits(y) || double_bits(x) == ONE_BITS)
        return 1;
    if (is_nan(x) || is_nan(y))
        return is_nan(x) ? x : y;
    extended exponent = __unpack(y);
    if (is_infinite(y)) {
        if (size_bits(x) == ONE_BITS)
            return 1;
        return (size_bits(x) > ONE_BITS) == exponent.negative ? 0 : HUGE_VAL;
    }

    int negative = 0;
    if (is_negative(x) && exponent.exponent < 53) {
        /* The units bit, then the fraction. */
        uint64_t rest = exponent.exponent < 0 ? 1 : exponent.significand << exponent.exponent;
        if (rest << 1 && !is_special(x))
            return __domain_error();
        negative = rest == DOUBLE_SIGN;
    }
    if (is_special(x)) {
        if (is_infinite(x) == exponent.negative)
            return negative ? -0.0 : 0.0;
        return is_infinite(x) ? (negative ? -HUGE_VAL : HUGE_VAL) : __pole_error(negative);
    }
    extended base = __unpack(x);
    if (double_bits(y) == ONE_BITS + DOUBLE_UNIT && (unsigned)(base.exponent + 500) < 1000)
        return x * x;
    fixed z = __scale_logarithm(__log_fixed(base, precise), exponent);
    return __pack(with_sign(__exp_fixed(z, precise), negative));
}

double pow(double x, double y)
{
    return power(x, y, 1);
}

float powf(float x, float y)
{
    return __narrow(power(x, y, 0));
}

long double powl(long double x, long double y)
{
    return pow(x, y);
}
