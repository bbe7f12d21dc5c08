/* The inverse functions. Taking the roots of 1 - z and 1 + z apart avoids cancellation, and puts
 * the branch cuts where the signs of zero say. Far from 0 they are logarithms. */
#include "parts.h"

#define HALF_PI 1.57079632679489661923

static int is_far(double complex z)
{
    return fabs(creal(z)) > 0x1p30 || fabs(cimag(z)) > 0x1p30;
}

static double log_of_twice(double complex z)
{
    return creal(clog(z)) + log(2);
}

double complex casin(double complex z)
{
    double x = creal(z), y = cimag(z);
    if (is_far(z))
        return pair(atan2(x, fabs(y)), copysign(log_of_twice(z), y));
    if (x == 0)
        return pair(x, asinh(y));
    double complex a = csqrt(pair(1 - x, -y)), b = csqrt(pair(1 + x, y));
    return pair(atan2(x, creal(a) * creal(b) - cimag(a) * cimag(b)),
                asinh(creal(a) * cimag(b) - cimag(a) * creal(b)));
}

double complex cacos(double complex z)
{
    double x = creal(z), y = cimag(z), height = -cimag(casin(z));
    if (is_far(z))
        return pair(atan2(fabs(y), x), height);
    if (x == 0)
        return pair(HALF_PI, height);
    return pair(2 * atan2(creal(csqrt(pair(1 - x, -y))), creal(csqrt(pair(1 + x, y)))), height);
}

double complex casinh(double complex z)
{
    return over_i(casin(times_i(z)));
}

double complex cacosh(double complex z)
{
    double complex angle = cacos(z);
    return pair(fabs(cimag(angle)), copysign(creal(angle), cimag(z)));
}

double complex catanh(double complex z)
{
    double x = creal(z), y = cimag(z), a = fabs(x);
    if (is_far(z)) {
        double size = cabs(z);
        if (isinf(size))
            return pair(copysign(0, x), isnan(y) ? y : copysign(HALF_PI, y));
        return pair(x / size / size, copysign(HALF_PI, y) - y / size / size);
    }
    if (x == 0)
        return pair(x, atan(y));
    double real = a == 1 ? (log(hypot(2, y)) - log(fabs(y))) / 2
                         : log1p(4 * a / ((1 - a) * (1 - a) + y * y)) / 4;
    return pair(copysign(real, x), atan2(2 * y, (1 - a) * (1 + a) - y * y) / 2);
}

double complex catan(double complex z)
{
    return over_i(catanh(times_i(z)));
}

float complex casinf(float complex z)
{
    return casin(z);
}

long double complex casinl(long double complex z)
{
    return casin(z);
}

float complex cacosf(float complex z)
{
    return cacos(z);
}

long double complex cacosl(long double complex z)
{
    return cacos(z);
}

float complex casinhf(float complex z)
{
    return casinh(z);
}

long double complex casinhl(long double complex z)
{
    return casinh(z);
}

float complex cacoshf(float complex z)
{
    return cacosh(z);
}

long double complex cacoshl(long double complex z)
{
    return cacosh(z);
}

float complex catanhf(float complex z)
{
    return catanh(z);
}

long double complex catanhl(long double complex z)
{
    return catanh(z);
}

float complex catanf(float complex z)
{
    return catan(z);
}

long double complex catanl(long double complex z)
{
    return catan(z);
}
