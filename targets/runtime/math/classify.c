#include <math.h>
#include "../arithmetic/bits.h"

int __fpclassify(double x)
{
    uint64_t size = double_bits(x) & ~DOUBLE_SIGN;
    if (size >= DOUBLE_INFINITY)
        return size == DOUBLE_INFINITY ? FP_INFINITE : FP_NAN;
    return size >= DOUBLE_UNIT ? FP_NORMAL : size ? FP_SUBNORMAL : FP_ZERO;
}

int __isfinite(double x)
{
    return (double_bits(x) & ~DOUBLE_SIGN) < DOUBLE_INFINITY;
}

int __isinf(double x)
{
    return (double_bits(x) & ~DOUBLE_SIGN) == DOUBLE_INFINITY;
}

int __isnan(double x)
{
    return (double_bits(x) & ~DOUBLE_SIGN) > DOUBLE_INFINITY;
}

int __signbit(double x)
{
    return double_bits(x) >> 63;
}
