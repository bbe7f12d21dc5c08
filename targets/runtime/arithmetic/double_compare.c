/* Each result stands in the named relation to 0 just when the operands do. */
#define WIDTH 64
#include "general.h"

int __eqdf2(double a, double b)
{
    return is_different(double_bits(a), double_bits(b));
}

int __nedf2(double a, double b)
{
    return is_different(double_bits(a), double_bits(b));
}

int __ltdf2(double a, double b)
{
    return -is_less(double_bits(a), double_bits(b));
}

int __gtdf2(double a, double b)
{
    return is_less(double_bits(b), double_bits(a));
}

int __ledf2(double a, double b)
{
    return !is_at_most(double_bits(a), double_bits(b));
}

int __gedf2(double a, double b)
{
    return is_at_most(double_bits(b), double_bits(a)) - 1;
}

int __unorddf2(double a, double b)
{
    return (double_bits(a) & ~SIGN) > INFINITE || (double_bits(b) & ~SIGN) > INFINITE;
}
