/* For t from 0 to 1 and the nearest eighth c, atan t is atan c + atan((t - c) / (1 + t * c)). */
#include "extended.h"

/* atan(i/8) in Q64, from i = 1. */
static const uint64_t angles[] = {
    0x1fd5ba9aac2f6dc6, 0x3eb6ebf25901bac5, 0x5bd86507937bc23a, 0x76b19c1586ed3da3,
    0x8f005d5ef7f59f9b, 0xa4bc7d1934f70924, 0xb8053e2bc2319e74, 0xc90fdaa22168c235,
};

/* (u - atan u) / u^3 in powers of -u^2, fitted at Chebyshev nodes. */
static const uint64_t terms[] = {
    0x5555555555555553, 0x33333333333271a3, 0x2492492489e10c53, 0x1c71c6fa40b868d2,
    0x17459290a7ab0764, 0x137bda8fe98dd11d,
};

static extended small_angle(extended u, int precise)
{
    if (!u.significand)
        return u;
    uint64_t size = __fraction_of(u), square = __high_product(size, size);
    uint64_t curve = __polynomial(square, terms, precise ? COUNT(terms) : 3, 1, precise);
    return __adjust(u, __high_product(square, curve), 1);
}

/* atan(y / x) for 0 < y <= x, ignoring their signs. */
static extended first_octant(extended y, extended x, int precise)
{
    unsigned distance = x.exponent - y.exponent;
    /* Both in one fixed point, with room for the factors of up to 8. */
    uint64_t rise = distance < 8 ? y.significand >> 4 >> distance : 0, run = x.significand >> 4;
    unsigned eighths = (rise / (run >> 4) + 1) / 2;
    if (!eighths)
        return small_angle(with_sign(divide(y, x), 0), precise);
    uint64_t difference = (y.significand >> 1 >> distance) - (x.significand >> 4) * eighths;
    int below = difference >> 63;
    extended u = divide(__normalized(below, 0, below ? -difference : difference),
                        __normalized(0, 0, (x.significand >> 1) + rise * eighths));
    uint64_t change = __fraction_of(small_angle(u, precise));
    return __normalized(0, -64, angles[eighths - 1] + (below ? -change : change));
}

static double angle(extended y, extended x, int precise)
{
    extended result;
    if (!y.significand)
        result = with_sign(y, 0);
    else if (!x.significand)
        result = scaled(PI, -1);
    else if (y.exponent < x.exponent ||
             (y.exponent == x.exponent && y.significand <= x.significand))
        result = first_octant(y, x, precise);
    else
        result = subtract(scaled(PI, -1), first_octant(x, y, precise));
    if (x.negative)
        result = subtract(PI, result);
    return __pack(with_sign(result, y.negative));
}

static double of_point(double y, double x, int precise)
{
    if (is_nan(x) || is_nan(y))
        return is_nan(x) ? x : y;
    extended rise = __unpack(y), run = __unpack(x);
    if (is_infinite(x) != is_infinite(y)) {
        if (is_infinite(x))
            rise.significand = 0;
        else
            run.significand = 0;
    }
    return angle(rise, run, precise);
}

static double inverse(double x, int is_cosine, int precise)
{
    if (size_bits(x) > ONE_BITS)
        return is_nan(x) ? x : __domain_error();
    extended side = __unpack(x);
    extended other = with_sign(__extended_sqrt(multiply(subtract(ONE, side), add(ONE, side))), 0);
    return is_cosine ? angle(other, side, precise) : angle(side, other, precise);
}

double atan2(double y, double x)
{
    return of_point(y, x, 1);
}

float atan2f(float y, float x)
{
    return __narrow(of_point(y, x, 0));
}

double atan(double x)
{
    return of_point(x, 1, 1);
}

float atanf(float x)
{
    return __narrow(of_point(x, 1, 0));
}

double asin(double x)
{
    return inverse(x, 0, 1);
}

float asinf(float x)
{
    return __narrow(inverse(x, 0, 0));
}

double acos(double x)
{
    return inverse(x, 1, 1);
}

float acosf(float x)
{
    return __narrow(inverse(x, 1, 0));
}

long double atan2l(long double y, long double x)
{
    return atan2(y, x);
}

long double atanl(long double x)
{
    return atan(x);
}

long double asinl(long double x)
{
    return asin(x);
}

long double acosl(long double x)
{
    return acos(x);
}
