#include <math.h>
#include "../arithmetic/bits.h"

double fabs(double x)
{
    return double_from(double_bits(x) & ~DOUBLE_SIGN);
}

double copysign(double x, double y)
{
    return double_from((double_bits(x) & ~DOUBLE_SIGN) | (double_bits(y) & DOUBLE_SIGN));
}

long double fabsl(long double x)
{
    return fabs(x);
}

long double copysignl(long double x, long double y)
{
    return copysign(x, y);
}
