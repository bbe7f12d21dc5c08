#include "parts.h"

double complex csqrt(double complex z)
{
    double x = creal(z), y = cimag(z);
    if (isinf(y))
        return pair(HUGE_VAL, y);
    if (isinf(x)) {
        double small = isnan(y) ? y : 0;
        return x > 0 ? pair(x, copysign(small, y)) : pair(small, copysign(x, y));
    }
    if (x == 0 && y == 0)
        return pair(0, y);
    /* Scaling by an even power keeps the sum from overflowing or losing bits. */
    int power = fabs(x) > 1 || fabs(y) > 1 ? -2 : 108;
    double a = scalbn(fabs(x), power), b = scalbn(y, power);
    double large = scalbn(sqrt((a + hypot(a, b)) / 2), -power / 2), small = fabs(y) / (2 * large);
    return x < 0 ? pair(small, copysign(large, y)) : pair(large, copysign(small, y));
}

float complex csqrtf(float complex z)
{
    return csqrt(z);
}

long double complex csqrtl(long double complex z)
{
    return csqrt(z);
}
