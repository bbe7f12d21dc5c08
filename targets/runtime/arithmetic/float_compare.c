/* Each result stands in the named relation to 0 just when the operands do. */
#define WIDTH 32
#include "general.h"

int __eqsf2(float a, float b)
{
    return is_different(float_bits(a), float_bits(b));
}

int __nesf2(float a, float b)
{
    return is_different(float_bits(a), float_bits(b));
}

int __ltsf2(float a, float b)
{
    return -is_less(float_bits(a), float_bits(b));
}

int __gtsf2(float a, float b)
{
    return is_less(float_bits(b), float_bits(a));
}

int __lesf2(float a, float b)
{
    return !is_at_most(float_bits(a), float_bits(b));
}

int __gesf2(float a, float b)
{
    return is_at_most(float_bits(b), float_bits(a)) - 1;
}

int __unordsf2(float a, float b)
{
    return (float_bits(a) & ~SIGN) > INFINITE || (float_bits(b) & ~SIGN) > INFINITE;
}
