#include "extended.h"

double frexp(double x, int *power)
{
    *power = 0;
    if (is_special(x))
        return x;
    extended a = __unpack(x);
    *power = a.exponent + 1;
    a.exponent = -1;
    return __pack(a);
}

int ilogb(double x)
{
    if (!is_special(x))
        return __unpack(x).exponent;
    errno = EDOM;
    return size_bits(x) ? FP_ILOGBNAN : FP_ILOGB0;
}

double logb(double x)
{
    if (!is_special(x))
        return __unpack(x).exponent;
    return size_bits(x) ? fabs(x) : __pole_error(1);
}

float frexpf(float x, int *power)
{
    return __narrow(frexp(x, power));
}

long double frexpl(long double x, int *power)
{
    return frexp(x, power);
}

int ilogbf(float x)
{
    return ilogb(x);
}

int ilogbl(long double x)
{
    return ilogb(x);
}

float logbf(float x)
{
    return __narrow(logb(x));
}

long double logbl(long double x)
{
    return logb(x);
}
