#define WIDTH 64
#include "whole.h"

double nexttoward(double x, long double y)
{
    if (isnan(x) || isnan(y))
        return isnan(x) ? x : y;
    return x == y ? y : next_to(double_bits(x), x < y);
}

double nextafter(double x, double y)
{
    return nexttoward(x, y);
}

long double nexttowardl(long double x, long double y)
{
    return nexttoward(x, y);
}

long double nextafterl(long double x, long double y)
{
    return nextafter(x, y);
}
