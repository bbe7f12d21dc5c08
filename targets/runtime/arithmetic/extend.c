#include "soft.h"

double __extendsfdf2(float value)
{
    uint32_t bits = float_bits(value), magnitude = bits & ~FLOAT_SIGN;
    uint64_t sign = (uint64_t)(bits & FLOAT_SIGN) << 32;
    if (LIKELY(magnitude - FLOAT_UNIT < FLOAT_INFINITY - FLOAT_UNIT))
        return double_from(sign + ((uint64_t)magnitude << 29) + (1023 - 127) * DOUBLE_UNIT);
    if (!magnitude)
        return double_from(sign);
    if (magnitude < FLOAT_UNIT)
        return __double_round(sign != 0, -149, magnitude);
    if (magnitude > FLOAT_INFINITY)
        magnitude |= FLOAT_UNIT / 2;
    return double_from(sign | DOUBLE_INFINITY | (uint64_t)magnitude << 29);
}
