#include "extended.h"

/* 1/2!, 1/3! and so on. */
static const uint64_t terms[] = {
    0x8000000000000000, 0x2aaaaaaaaaaaaaab, 0x0aaaaaaaaaaaaaab, 0x0222222222222222,
    0x005b05b05b05b05b, 0x000d00d00d00d00d, 0x0001a01a01a01a02, 0x00002e3bc74aad8e,
    0x0000049f93edde28, 0x0000006b99159fd5, 0x00000008f76c77fc, 0x00000000b092309d,
};

extended __expm1(extended x)
{
    if (x.exponent >= -3)
        return subtract(__exp(x, 1), ONE);
    uint64_t size = __fraction_of(x);
    uint64_t curve = __polynomial(size, terms, COUNT(terms), x.negative, 1);
    return __adjust(x, __high_product(size, curve), x.negative);
}

double expm1(double x)
{
    if (is_special(x))
        return is_infinite(x) && is_negative(x) ? -1 : x;
    return __pack(__expm1(__unpack(x)));
}

float expm1f(float x)
{
    return __narrow(expm1(x));
}

long double expm1l(long double x)
{
    return expm1(x);
}
