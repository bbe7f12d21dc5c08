#include <math.h>
#include "../arithmetic/bits.h"

int __fpclassifyf(float x)
{
    uint32_t size = float_bits(x) & ~FLOAT_SIGN;
    if (size >= FLOAT_INFINITY)
        return size == FLOAT_INFINITY ? FP_INFINITE : FP_NAN;
    return size >= FLOAT_UNIT ? FP_NORMAL : size ? FP_SUBNORMAL : FP_ZERO;
}

int __isfinitef(float x)
{
    return (float_bits(x) & ~FLOAT_SIGN) < FLOAT_INFINITY;
}

int __isinff(float x)
{
    return (float_bits(x) & ~FLOAT_SIGN) == FLOAT_INFINITY;
}

int __isnanf(float x)
{
    return (float_bits(x) & ~FLOAT_SIGN) > FLOAT_INFINITY;
}

int __signbitf(float x)
{
    return float_bits(x) >> 31;
}
