#include <limits.h>
#include "extended.h"

double scalbln(double x, long power)
{
    if (is_special(x))
        return x;
    int step = power < -4096 ? -4096 : power > 4096 ? 4096 : power;
    extended a = scaled(__unpack(x), step);
    return a.exponent < -1022 ? __round_in_range(a.negative, a.exponent - 63, a.significand)
                              : __pack(a);
}

double scalbn(double x, int power)
{
    return scalbln(x, power);
}

double ldexp(double x, int power)
{
    return scalbln(x, power);
}

float scalblnf(float x, long power)
{
    return __narrow(scalbln(x, power));
}

long double scalblnl(long double x, long power)
{
    return scalbln(x, power);
}

float scalbnf(float x, int power)
{
    return __narrow(scalbn(x, power));
}

long double scalbnl(long double x, int power)
{
    return scalbn(x, power);
}

float ldexpf(float x, int power)
{
    return __narrow(ldexp(x, power));
}

long double ldexpl(long double x, int power)
{
    return ldexp(x, power);
}
