#include <math.h>

float fmaxf(float x, float y)
{
    return isnan(x) || x < y || (x == y && signbit(x)) ? y : x;
}

float fminf(float x, float y)
{
    return isnan(x) || y < x || (x == y && signbit(y)) ? y : x;
}

float fdimf(float x, float y)
{
    return x <= y ? 0 : x - y;
}
