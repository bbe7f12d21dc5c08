#include "extended.h"

double asinh(double x)
{
    if (is_special(x))
        return x;
    extended size = with_sign(__unpack(x), 0), square = multiply(size, size);
    extended rest = divide(square, add(ONE, __extended_sqrt(add(ONE, square))));
    return __pack(with_sign(__log1p(add(size, rest)), is_negative(x)));
}

double acosh(double x)
{
    if (is_nan(x) || double_bits(x) == DOUBLE_INFINITY)
        return x;
    if (is_negative(x) || size_bits(x) < ONE_BITS)
        return __domain_error();
    extended t = subtract(__unpack(x), ONE);
    return __pack(__log1p(add(t, __extended_sqrt(multiply(t, add(t, POWER_OF_TWO(1)))))));
}

double atanh(double x)
{
    if (!size_bits(x) || is_nan(x))
        return x;
    if (size_bits(x) >= ONE_BITS)
        return size_bits(x) == ONE_BITS ? __pole_error(is_negative(x)) : __domain_error();
    extended size = with_sign(__unpack(x), 0);
    extended twice = __log1p(divide(scaled(size, 1), subtract(ONE, size)));
    return __pack(with_sign(scaled(twice, -1), is_negative(x)));
}

float asinhf(float x)
{
    return __narrow(asinh(x));
}

long double asinhl(long double x)
{
    return asinh(x);
}

float acoshf(float x)
{
    return __narrow(acosh(x));
}

long double acoshl(long double x)
{
    return acosh(x);
}

float atanhf(float x)
{
    return __narrow(atanh(x));
}

long double atanhl(long double x)
{
    return atanh(x);
}
