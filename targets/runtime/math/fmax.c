#include <math.h>

double fmax(double x, double y)
{
    return isnan(x) || x < y || (x == y && signbit(x)) ? y : x;
}

double fmin(double x, double y)
{
    return isnan(x) || y < x || (x == y && signbit(y)) ? y : x;
}

double fdim(double x, double y)
{
    return x <= y ? 0 : x - y;
}

long double fmaxl(long double x, long double y)
{
    return fmax(x, y);
}

long double fminl(long double x, long double y)
{
    return fmin(x, y);
}

long double fdiml(long double x, long double y)
{
    return fdim(x, y);
}
