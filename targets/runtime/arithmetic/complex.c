/* Complex multiplication and division. When the plain formula gives two NaNs but an operand is
 * infinite or zero, the result is worked out again from the operands' directions (C17 Annex G). */
#include <math.h>
#include "bits.h"

/* Replaces an infinite number by its direction, and gives whether it was one. */
static int take_direction(double *real, double *imaginary)
{
    if (!isinf(*real) && !isinf(*imaginary))
        return 0;
    *real = copysign(isinf(*real) != 0, *real);
    *imaginary = copysign(isinf(*imaginary) != 0, *imaginary);
    return 1;
}

static double zero_if_nan(double value)
{
    return isnan(value) ? copysign(0, value) : value;
}

static double _Complex pair(double real, double imaginary)
{
    double _Complex result;
    __real__ result = real;
    __imag__ result = imaginary;
    return result;
}

static COLD double _Complex multiply_again(double a, double b, double c, double d)
{
    int overflowed = isinf(a * c) || isinf(b * d) || isinf(a * d) || isinf(b * c);
    if (!(take_direction(&a, &b) | take_direction(&c, &d) | overflowed))
        return pair(NAN, NAN);
    a = zero_if_nan(a), b = zero_if_nan(b), c = zero_if_nan(c), d = zero_if_nan(d);
    return pair(HUGE_VAL * (a * c - b * d), HUGE_VAL * (a * d + b * c));
}

static COLD double _Complex divide_again(double a, double b, double c, double d)
{
    if (c == 0 && d == 0)
        return pair(copysign(HUGE_VAL, c) * a, copysign(HUGE_VAL, c) * b);
    double scale = NAN;
    if (isfinite(c) && isfinite(d) && take_direction(&a, &b))
        scale = HUGE_VAL;
    else if (isfinite(a) && isfinite(b) && take_direction(&c, &d))
        scale = 0;
    return pair(scale * (a * c + b * d), scale * (b * c - a * d));
}

double _Complex __muldc3(double a, double b, double c, double d)
{
    double real = a * c - b * d, imaginary = a * d + b * c;
    return isnan(real) && isnan(imaginary) ? multiply_again(a, b, c, d) : pair(real, imaginary);
}

float _Complex __mulsc3(float a, float b, float c, float d)
{
    float _Complex result;
    __real__ result = a * c - b * d;
    __imag__ result = a * d + b * c;
    if (isnan(__real__ result) && isnan(__imag__ result))
        return multiply_again(a, b, c, d);
    return result;
}

/* Brings a number near 1 by an exact power of two, and gives that power. */
static int normalize(double *real, double *imaginary)
{
    int power;
    frexp(fmax(fabs(*real), fabs(*imaginary)), &power);
    if (power > -256 && power < 256)
        return 0;
    *real = scalbn(*real, -power);
    *imaginary = scalbn(*imaginary, -power);
    return power;
}

double _Complex __divdc3(double a, double b, double c, double d)
{
    int power = normalize(&a, &b) - normalize(&c, &d);
    double norm = c * c + d * d;
    double real = (a * c + b * d) / norm, imaginary = (b * c - a * d) / norm;
    if (isnan(real) && isnan(imaginary))
        return divide_again(a, b, c, d);
    return pair(scalbn(real, power), scalbn(imaginary, power));
}

float _Complex __divsc3(float a, float b, float c, float d)
{
    return __divdc3(a, b, c, d);
}
