#include "parts.h"

double complex cexp(double complex z)
{
    double x = creal(z), y = cimag(z);
    if (y == 0)
        return pair(exp(x), y);
    if (isinf(x) && !isfinite(y))
        return x < 0 ? pair(0, 0) : pair(x, NAN);
    /* In two factors, a result can be finite though e^x is not. */
    double first = exp(x > 700 ? x / 2 : x), second = x > 700 ? first : 1;
    return pair(first * cos(y) * second, first * sin(y) * second);
}

double complex clog(double complex z)
{
    double large = fmax(fabs(creal(z)), fabs(cimag(z))),
           small = fmin(fabs(creal(z)), fabs(cimag(z)));
    double size = cabs(z);
    if (size > 0.7 && size < 1.4)
        return pair(log1p(fma(small, small, (large - 1) * (large + 1))) / 2, carg(z));
    if (isinf(size) && isfinite(large))
        return pair(log(hypot(large / 2, small / 2)) + log(2), carg(z));
    return pair(log(size), carg(z));
}

double complex cpow(double complex z, double complex w)
{
    if (w == 0)
        return 1;
    return z == 0 && creal(w) > 0 ? 0 : cexp(w * clog(z));
}

float complex cexpf(float complex z)
{
    return cexp(z);
}

long double complex cexpl(long double complex z)
{
    return cexp(z);
}

float complex clogf(float complex z)
{
    return clog(z);
}

long double complex clogl(long double complex z)
{
    return clog(z);
}

float complex cpowf(float complex z, float complex w)
{
    return cpow(z, w);
}

long double complex cpowl(long double complex z, long double complex w)
{
    return cpow(z, w);
}
