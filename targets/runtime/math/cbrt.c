#include "extended.h"

static double cube_root(double x, int precise)
{
    if (is_special(x))
        return x;
    const extended third = {0xaaaaaaaaaaaaaaab, -2, 0};
    fixed z = __scale_logarithm(__log_fixed(__unpack(x), precise), third);
    return __pack(with_sign(__exp_fixed(z, precise), is_negative(x)));
}

double cbrt(double x)
{
    return cube_root(x, 1);
}

float cbrtf(float x)
{
    return __narrow(cube_root(x, 0));
}

long double cbrtl(long double x)
{
    return cbrt(x);
}
