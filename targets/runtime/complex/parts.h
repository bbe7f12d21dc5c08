#ifndef COMPLEX_PARTS_H
#define COMPLEX_PARTS_H

#include <complex.h>
#include <math.h>

static inline double complex pair(double real, double imaginary)
{
    double complex z;
    __real__ z = real;
    __imag__ z = imaginary;
    return z;
}

static inline double complex times_i(double complex z)
{
    return pair(-__imag__ z, __real__ z);
}

static inline double complex over_i(double complex z)
{
    return pair(__imag__ z, -__real__ z);
}

#endif
