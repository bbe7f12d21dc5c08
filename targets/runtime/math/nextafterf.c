#define WIDTH 32
#include "whole.h"

float nexttowardf(float x, long double y)
{
    if (isnan(x) || isnan(y))
        return isnan(x) ? x : y;
    return x == y ? y : next_to(float_bits(x), x < y);
}

float nextafterf(float x, float y)
{
    return nexttowardf(x, y);
}
