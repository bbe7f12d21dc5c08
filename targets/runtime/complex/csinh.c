/* The circular functions are the hyperbolic ones, turned by a right angle. */
#include "parts.h"

/* A product in which a zero factor wins over an infinite or unknown one. */
static double product(double a, double b)
{
    return a == 0 || b == 0 ? copysign(0, a) * copysign(1, b) : a * b;
}

double complex csinh(double complex z)
{
    double x = creal(z), y = cimag(z);
    if (isinf(x) && !isfinite(y))
        return pair(x, NAN);
    return pair(product(sinh(x), cos(y)), product(cosh(x), sin(y)));
}

double complex ccosh(double complex z)
{
    double x = creal(z), y = cimag(z);
    if (isinf(x) && !isfinite(y))
        return pair(HUGE_VAL, NAN);
    return pair(cosh(x) * cos(y), product(sinh(x), sin(y)));
}

double complex ctanh(double complex z)
{
    double x = creal(z), y = cimag(z);
    if (isinf(x) && !isfinite(y))
        return pair(copysign(1, x), copysign(0, y));
    if (fabs(x) > 22 && isfinite(y))
        return pair(copysign(1, x), 4 * sin(y) * cos(y) * exp(-2 * fabs(x)));
    if (y == 0)
        return pair(tanh(x), y);
    if (x == 0)
        return pair(x, tan(y));
    double s = sinh(x), c = cos(y), norm = s * s + c * c;
    return pair(s * cosh(x) / norm, sin(y) * c / norm);
}

double complex csin(double complex z)
{
    return over_i(csinh(times_i(z)));
}

double complex ccos(double complex z)
{
    return ccosh(times_i(z));
}

double complex ctan(double complex z)
{
    return over_i(ctanh(times_i(z)));
}

float complex csinhf(float complex z)
{
    return csinh(z);
}

long double complex csinhl(long double complex z)
{
    return csinh(z);
}

float complex ccoshf(float complex z)
{
    return ccosh(z);
}

long double complex ccoshl(long double complex z)
{
    return ccosh(z);
}

float complex ctanhf(float complex z)
{
    return ctanh(z);
}

long double complex ctanhl(long double complex z)
{
    return ctanh(z);
}

float complex csinf(float complex z)
{
    return csin(z);
}

long double complex csinl(long double complex z)
{
    return csin(z);
}

float complex ccosf(float complex z)
{
    return ccos(z);
}

long double complex ccosl(long double complex z)
{
    return ccos(z);
}

float complex ctanf(float complex z)
{
    return ctan(z);
}

long double complex ctanl(long double complex z)
{
    return ctan(z);
}
