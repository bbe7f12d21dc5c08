#define WIDTH 64
#include "whole.h"

double floor(double x)
{
    return to_whole(double_bits(x), DOWN);
}

double ceil(double x)
{
    return to_whole(double_bits(x), UP);
}

double trunc(double x)
{
    return to_whole(double_bits(x), TOWARD_ZERO);
}

double modf(double x, double *whole)
{
    *whole = trunc(x);
    return copysign(isinf(x) ? 0 : x - *whole, x);
}

long double floorl(long double x)
{
    return floor(x);
}

long double ceill(long double x)
{
    return ceil(x);
}

long double truncl(long double x)
{
    return trunc(x);
}

long double modfl(long double x, long double *whole)
{
    *whole = trunc(x);
    return modf(x, &(double){0});
}
