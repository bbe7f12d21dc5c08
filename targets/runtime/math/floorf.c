#define WIDTH 32
#include "whole.h"

float floorf(float x)
{
    return to_whole(float_bits(x), DOWN);
}

float ceilf(float x)
{
    return to_whole(float_bits(x), UP);
}

float truncf(float x)
{
    return to_whole(float_bits(x), TOWARD_ZERO);
}

float modff(float x, float *whole)
{
    *whole = truncf(x);
    return copysignf(isinf(x) ? 0 : x - *whole, x);
}
