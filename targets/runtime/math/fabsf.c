#include <math.h>
#include "../arithmetic/bits.h"

float fabsf(float x)
{
    return float_from(float_bits(x) & ~FLOAT_SIGN);
}

float copysignf(float x, float y)
{
    return float_from((float_bits(x) & ~FLOAT_SIGN) | (float_bits(y) & FLOAT_SIGN));
}
