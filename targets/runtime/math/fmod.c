#include "extended.h"

/* The exact remainder of the magnitudes, and the quotient's low bits. */
static double reduce(double x, double y, unsigned *quotient)
{
    *quotient = 0;
    if (size_bits(x) < size_bits(y))
        return fabs(x);
    extended a = __unpack(x), b = __unpack(y);
    uint64_t rest = a.significand >> 11, divisor = b.significand >> 11;
    int left = a.exponent - b.exponent;
    do {
        int step = left < 11 ? left : 11;
        rest <<= step;
        *quotient = (*quotient << step) + (unsigned)(rest / divisor);
        rest %= divisor;
        left -= step;
    } while (left);
    return __pack(__normalized(0, b.exponent - 52, rest));
}

static int is_undefined(double x, double y)
{
    return !is_finite(x) || is_nan(y) || !size_bits(y);
}

static double undefined(double x, double y)
{
    return is_nan(x) ? x : is_nan(y) ? y : __domain_error();
}

double fmod(double x, double y)
{
    unsigned quotient;
    return is_undefined(x, y) ? undefined(x, y) : copysign(reduce(x, y, &quotient), x);
}

double remquo(double x, double y, int *low_bits)
{
    *low_bits = 0;
    if (is_undefined(x, y))
        return undefined(x, y);
    unsigned quotient;
    double rest = reduce(x, y, &quotient), other = fabs(y) - rest;
    if (size_bits(rest) + (quotient & 1) > size_bits(other)) {
        rest = -other;
        quotient++;
    }
    quotient &= __INT_MAX__;
    *low_bits = is_negative(x) != is_negative(y) ? -(int)quotient : (int)quotient;
    return is_negative(x) ? -rest : rest;
}

double remainder(double x, double y)
{
    int low_bits;
    return remquo(x, y, &low_bits);
}

float fmodf(float x, float y)
{
    return __narrow(fmod(x, y));
}

long double fmodl(long double x, long double y)
{
    return fmod(x, y);
}

float remquof(float x, float y, int *low_bits)
{
    return __narrow(remquo(x, y, low_bits));
}

long double remquol(long double x, long double y, int *low_bits)
{
    return remquo(x, y, low_bits);
}

float remainderf(float x, float y)
{
    return __narrow(remainder(x, y));
}

long double remainderl(long double x, long double y)
{
    return remainder(x, y);
}
