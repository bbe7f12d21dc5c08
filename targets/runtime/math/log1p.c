#include "extended.h"

/* 1/2, 1/3 and so on. */
static const uint64_t terms[] = {
    0x8000000000000000, 0x5555555555555555, 0x4000000000000000, 0x3333333333333333,
    0x2aaaaaaaaaaaaaab, 0x2492492492492492, 0x2000000000000000, 0x1c71c71c71c71c72,
    0x199999999999999a, 0x1745d1745d1745d1, 0x1555555555555555, 0x13b13b13b13b13b1,
    0x1249249249249249, 0x1111111111111111,
};

extended __log1p(extended x)
{
    if (!x.significand)
        return x;
    if (x.exponent >= -4)
        return __log(add(x, ONE), 1);
    uint64_t size = __fraction_of(x);
    uint64_t curve = __polynomial(size, terms, COUNT(terms), !x.negative, 1);
    return __adjust(x, __high_product(size, curve), !x.negative);
}

double log1p(double x)
{
    if (is_negative(x) && size_bits(x) >= ONE_BITS && !is_nan(x))
        return size_bits(x) == ONE_BITS ? __pole_error(1) : __domain_error();
    return is_special(x) ? x : __pack(__log1p(__unpack(x)));
}

float log1pf(float x)
{
    return __narrow(log1p(x));
}

long double log1pl(long double x)
{
    return log1p(x);
}
