#include "extended.h"

double __round_in_range(int negative, int exponent, uint64_t significand)
{
    double result = __double_round(negative, exponent, significand);
    if (significand && is_special(result))
        errno = ERANGE;
    return result;
}

float __narrow(double value)
{
    float result = value;
    if ((float_bits(result) & ~FLOAT_SIGN) - 1 >= FLOAT_INFINITY - 1 && !is_special(value))
        errno = ERANGE;
    return result;
}

double __domain_error(void)
{
    errno = EDOM;
    return NAN;
}

double __pole_error(int negative)
{
    errno = ERANGE;
    return negative ? -HUGE_VAL : HUGE_VAL;
}
