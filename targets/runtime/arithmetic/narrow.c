#include "soft.h"

float __truncdfsf2(double value)
{
    uint64_t bits = double_bits(value), magnitude = bits & ~DOUBLE_SIGN;
    uint32_t sign = bits >> 32 & FLOAT_SIGN;
    if (LIKELY(magnitude - 897 * DOUBLE_UNIT < 254 * DOUBLE_UNIT)) {
        magnitude += (magnitude >> 29 & 1) + (0xfffffff - 896 * DOUBLE_UNIT);
        return float_from(sign | (uint32_t)(magnitude >> 29));
    }
    if (magnitude < DOUBLE_UNIT)
        return float_from(sign);
    if (magnitude > DOUBLE_INFINITY)
        return float_from(sign | 0x7fc00000 | ((uint32_t)(magnitude >> 29) & (FLOAT_UNIT - 1)));
    uint32_t significand = magnitude >> 21 | FLOAT_SIGN | ((magnitude & 0x1fffff) != 0);
    return __float_round(sign != 0, (int)(magnitude >> 52) - 1023 - 31, significand);
}
