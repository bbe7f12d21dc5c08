/* Bessel functions of whole order, which POSIX adds to ISO C. They work in plain doubles, so near
 * a zero their error is absolute, not relative.
 *
 * Large arguments use Hankel's expansion. For the others J is found by running its recurrence
 * downwards from a high order, and Y of orders 0 and 1 by Neumann's sums over those values.
 */
#include "extended.h"

#define FAR 25
#define EULER 0.57721566490153286061

struct kinds {
    double first, second;
};

static struct kinds far_away(unsigned order, double x)
{
    double sums[2] = {1, 0}, term = 1;
    for (int k = 1; k < 22; k++) {
        term *= (4 * (int)order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
        sums[k & 1] += k & 2 ? -term : term;
    }
    /* The cosine and sine of x - (2 * order + 1) * pi/4, times the root of 2. */
    double sum = sin(x) + cos(x), difference = sin(x) - cos(x);
    double c = order ? difference : sum, s = order ? -sum : difference;
    double size = M_2_SQRTPI / 2 / sqrt(x);
    return (struct kinds){size * (sums[0] * c - sums[1] * s), size * (sums[0] * s + sums[1] * c)};
}

/* The second kind is given for orders 0 and 1 only. */
static struct kinds nearby(unsigned order, double x)
{
    double above = 0, current = 1, wanted = 0, norm = 0, neumann = 0, top = fmax(order, x);
    /* A tiny x needs no run-up, and would overflow in one. */
    long start = x < 0x1p-30 ? order + 1L : (long)(top + 24 + 6 * sqrt(top));
    for (long k = start; k > 0; k--) {
        if (k == (long)order)
            wanted = current;
        long half = k / 2;
        if (k % 2 == 0)
            norm += 2 * current;
        if (half && k % 2 == (long)order)
            neumann += (half & 1 ? -current : current) * (order ? k / (half + 1.0) : 2) / half;
        /* Only the ratios matter, so each value is kept at or below 1. */
        double below = 2 * k * current - above * x, scale = x;
        if (fabs(below) > x) {
            scale /= fabs(below);
            below = copysign(1, below);
        } else {
            scale = 1;
            below /= x;
        }
        above = current * scale, wanted *= scale, norm *= scale, neumann *= scale;
        current = below;
    }
    norm += current;
    double logarithm = log(x) - M_LN2 + EULER;
    double second = order ? (logarithm - 1) * above - current / x : logarithm * current;
    return (struct kinds){(order ? wanted : current) / norm, M_2_PI * (second - neumann) / norm};
}

static double climb(double below, double current, unsigned order, double x)
{
    for (unsigned k = 1; k < order && is_finite(current); k++) {
        double above = 2.0 * k / x * current - below;
        below = current;
        current = above;
    }
    return order ? current : below;
}

double jn(int signed_order, double x)
{
    unsigned order = signed_order < 0 ? -(unsigned)signed_order : (unsigned)signed_order;
    double size = fabs(x), result;
    if (is_special(x))
        result = is_nan(x) ? x : size == 0 && order == 0;
    else if (size > FAR && size > order)
        result = climb(far_away(0, size).first, far_away(1, size).first, order, size);
    else
        result = nearby(order, size).first;
    return order & 1 && (signed_order < 0) != is_negative(x) ? -result : result;
}

double yn(int signed_order, double x)
{
    unsigned order = signed_order < 0 ? -(unsigned)signed_order : (unsigned)signed_order;
    int negative = signed_order < 0 && order & 1;
    if (x <= 0)
        return x == 0 ? __pole_error(!negative) : __domain_error();
    if (!is_finite(x))
        return is_nan(x) ? x : 0;
    struct kinds (*method)(unsigned, double) = x > FAR ? far_away : nearby;
    double result = climb(method(0, x).second, method(1, x).second, order, x);
    return negative ? -result : result;
}

double j0(double x)
{
    return jn(0, x);
}

double j1(double x)
{
    return jn(1, x);
}

double y0(double x)
{
    return yn(0, x);
}

double y1(double x)
{
    return yn(1, x);
}
