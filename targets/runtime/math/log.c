#include "extended.h"

/* The factor changes the base, unless it is null. */
static double logarithm(double x, const extended *factor, int precise)
{
    if (UNLIKELY(double_bits(x) - 1 >= DOUBLE_INFINITY - 1)) {
        if (!size_bits(x))
            return __pole_error(1);
        return is_negative(x) && !is_nan(x) ? __domain_error() : x;
    }
    extended natural = __log(__unpack(x), precise);
    return __pack(factor ? multiply(natural, *factor) : natural);
}

static const extended base_two = {0xb8aa3b295c17f0bc, 0, 0};
static const extended base_ten = {0xde5bd8a937287195, -2, 0};

double log(double x)
{
    return logarithm(x, NULL, 1);
}

float logf(float x)
{
    return __narrow(logarithm(x, NULL, 0));
}

double log2(double x)
{
    return logarithm(x, &base_two, 1);
}

float log2f(float x)
{
    return __narrow(logarithm(x, &base_two, 0));
}

double log10(double x)
{
    return logarithm(x, &base_ten, 1);
}

float log10f(float x)
{
    return __narrow(logarithm(x, &base_ten, 0));
}

long double logl(long double x)
{
    return log(x);
}

long double log2l(long double x)
{
    return log2(x);
}

long double log10l(long double x)
{
    return log10(x);
}
