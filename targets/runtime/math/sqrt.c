#include "extended.h"

uint64_t __integer_sqrt(uint64_t square)
{
    /* A tangent is within 9%, and each of Newton's steps squares the error. */
    uint64_t root = (square >> 32) * 2 / 3 + 0x60000000;
    root = (square / root + root) / 2;
    root = (square / root + root) / 2;
    root = (square / root + root) / 2;
    return root - (root > square / root);
}

extended __extended_sqrt(extended x)
{
    if (!x.significand)
        return x;
    int odd = x.exponent & 1;
    uint64_t square = odd ? x.significand : x.significand >> 1;
    uint64_t root = __integer_sqrt(square), rest = ((square - root * root) << 31) / root;
    return (extended){(root << 32) + rest - (rest >> 32), (x.exponent - odd) / 2, 0};
}

double sqrt(double x)
{
    if (UNLIKELY(double_bits(x) - 1 >= DOUBLE_INFINITY - 1))
        return !is_negative(x) || !size_bits(x) || is_nan(x) ? x : __domain_error();
    extended square = __unpack(x), root = __extended_sqrt(square);
    /* The root rounds up if the point halfway squares to less than x. They differ by little, so 64
     * wrapping bits tell. */
    uint64_t halfway = root.significand >> 10 | 1;
    uint64_t up = (halfway * halfway - (square.significand << (43 + (square.exponent & 1)))) >> 63;
    return double_from(((uint64_t)(unsigned)(root.exponent + 1022) << 52) + halfway / 2 + up);
}

float sqrtf(float x)
{
    uint32_t bits = float_bits(x);
    if (UNLIKELY(bits - FLOAT_UNIT >= FLOAT_INFINITY - FLOAT_UNIT))
        return sqrt(x);
    uint64_t square = (uint64_t)bits << 40 | DOUBLE_SIGN;
    uint32_t root = __integer_sqrt(bits & FLOAT_UNIT ? square >> 1 : square) >> 7;
    /* A root is never halfway between two floats. */
    return float_from(((bits >> 23) + 125) / 2 * FLOAT_UNIT + (root + 1) / 2);
}

long double sqrtl(long double x)
{
    return sqrt(x);
}
