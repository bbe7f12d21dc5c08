#define WIDTH 32
#include "whole.h"

float roundf(float x)
{
    return to_whole(float_bits(x), NEAREST_AWAY);
}

long lroundf(float x)
{
    return roundf(x);
}

long long llroundf(float x)
{
    return roundf(x);
}

float rintf(float x)
{
    return to_whole(float_bits(x), NEAREST_EVEN);
}

long lrintf(float x)
{
    return rintf(x);
}

long long llrintf(float x)
{
    return rintf(x);
}

float nearbyintf(float x)
{
    return rintf(x);
}
