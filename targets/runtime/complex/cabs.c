#include "parts.h"

double cabs(double complex z)
{
    return hypot(creal(z), cimag(z));
}

double carg(double complex z)
{
    return atan2(cimag(z), creal(z));
}

float cabsf(float complex z)
{
    return cabs(z);
}

long double cabsl(long double complex z)
{
    return cabs(z);
}

float cargf(float complex z)
{
    return carg(z);
}

long double cargl(long double complex z)
{
    return carg(z);
}
