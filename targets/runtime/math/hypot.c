#include "extended.h"

double hypot(double x, double y)
{
    if (is_infinite(x) || is_infinite(y))
        return HUGE_VAL;
    if (is_nan(x) || is_nan(y))
        return is_nan(x) ? x : y;
    extended a = __unpack(x), b = __unpack(y);
    return __pack(__extended_sqrt(add(multiply(a, a), multiply(b, b))));
}

float hypotf(float x, float y)
{
    return __narrow(hypot(x, y));
}

long double hypotl(long double x, long double y)
{
    return hypot(x, y);
}
