#include "extended.h"

double sinh(double x)
{
    if (is_special(x))
        return x;
    extended t = __expm1(with_sign(__unpack(x), 0));
    return __pack(with_sign(scaled(add(t, divide(t, add(t, ONE))), -1), is_negative(x)));
}

double cosh(double x)
{
    if (!is_finite(x))
        return fabs(x);
    extended power = __exp(with_sign(__unpack(x), 0), 1);
    return __pack(scaled(add(power, divide(ONE, power)), -1));
}

double tanh(double x)
{
    if (!size_bits(x) || is_nan(x))
        return x;
    extended t = __expm1(scaled(with_sign(__unpack(x), 0), 1));
    return __pack(with_sign(divide(t, add(t, POWER_OF_TWO(1))), is_negative(x)));
}

float sinhf(float x)
{
    return __narrow(sinh(x));
}

long double sinhl(long double x)
{
    return sinh(x);
}

float coshf(float x)
{
    return __narrow(cosh(x));
}

long double coshl(long double x)
{
    return cosh(x);
}

float tanhf(float x)
{
    return __narrow(tanh(x));
}

long double tanhl(long double x)
{
    return tanh(x);
}
