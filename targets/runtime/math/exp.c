#include "extended.h"

static double of_special(double x)
{
    return is_negative(x) && !is_nan(x) ? 0 : x;
}

static double natural(double x, int precise)
{
    return is_finite(x) ? __pack(__exp(__unpack(x), precise)) : of_special(x);
}

/* The base is given by its logarithm. */
static double in_base(double x, fixed base, int precise)
{
    if (!is_finite(x))
        return of_special(x);
    return __pack(__exp_fixed(__scale_logarithm(base, __unpack(x)), precise));
}

static const fixed two = {0x00162e42fefa39ef, 0x35793c7673007e5f};
static const fixed ten = {0x0049aec6eed55456, 0x0b752b6b15c16985};

double exp(double x)
{
    return natural(x, 1);
}

float expf(float x)
{
    return __narrow(natural(x, 0));
}

double exp2(double x)
{
    return in_base(x, two, 1);
}

float exp2f(float x)
{
    return __narrow(in_base(x, two, 0));
}

double exp10(double x)
{
    return in_base(x, ten, 1);
}

float exp10f(float x)
{
    return __narrow(in_base(x, ten, 0));
}

long double expl(long double x)
{
    return exp(x);
}

long double exp2l(long double x)
{
    return exp2(x);
}
