#include "extended.h"

extended __normalized(int negative, int exponent, uint64_t significand)
{
    int zeros = significand ? __builtin_clzll(significand) : 0;
    return (extended){significand << zeros, exponent + 63 - zeros, negative};
}

extended __unpack(double x)
{
    uint64_t bits = double_bits(x);
    int field = bits >> 52 & 0x7ff;
    if (UNLIKELY(!field))
        return __normalized(bits >> 63, -1074, bits & (DOUBLE_UNIT - 1));
    return (extended){bits << 11 | DOUBLE_SIGN, field - 1023, bits >> 63};
}

double __pack(extended x)
{
    if (UNLIKELY((unsigned)(x.exponent + 1022) >= 2045 || !x.significand))
        return __round_in_range(x.negative, x.exponent - 63, x.significand);
    uint64_t top = (uint64_t)(unsigned)(x.exponent + 1022 + 2048 * x.negative) << 52;
    return double_from(top + ((x.significand >> 10) + 1) / 2);
}

uint64_t __fraction_of(extended x)
{
    return x.exponent < -64 || !x.significand ? 0 : x.significand >> (-1 - x.exponent);
}
