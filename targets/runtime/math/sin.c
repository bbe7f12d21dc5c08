/* An angle is reduced by multiplying it with the 192 bits of 2/pi that can affect its quadrant and
 * the 126 bits after that. No double is close enough to a multiple of pi/2 to need more. */
#include "extended.h"

/* 2/pi, with its point after the second word. */
static const uint64_t two_over_pi[] = {
    0x0000000000000000, 0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0,
    0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c,
    0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
};

/* Makes x the rest, and gives the quadrant. */
static unsigned reduce(extended *x)
{
    if (x->exponent < -1 || (x->exponent == -1 && x->significand <= PI.significand))
        return 0;
    unsigned position = x->exponent + 63, shift = position % 64;
    const uint64_t *word = two_over_pi + position / 64;
    uint64_t first = word[0] << shift | word[1] >> 1 >> (63 - shift);
    uint64_t second = word[1] << shift | word[2] >> 1 >> (63 - shift);
    uint64_t third = word[2] << shift | word[3] >> 1 >> (63 - shift);
    fixed turns = __fixed_add(__full_product(x->significand, second),
                            (fixed){x->significand * first, __high_product(x->significand, third)});
    turns = __fixed_negated_if(x->negative, turns);
    *x = __from_fixed((fixed){turns.high << 2 | turns.low >> 62, turns.low << 2}, 128);
    *x = multiply(*x, scaled(PI, -1));
    return (turns.high + (UINT64_C(1) << 61)) >> 62;
}

static double shifted_sine(double x, unsigned quarter_turns, int precise)
{
    if (!is_finite(x))
        return is_nan(x) ? x : __domain_error();
    extended r = __unpack(x);
    quarter_turns += reduce(&r);
    return __pack(__sine(r, quarter_turns, precise));
}

static double tangent(double x, int precise)
{
    if (!is_finite(x))
        return is_nan(x) ? x : __domain_error();
    extended r = __unpack(x);
    unsigned quadrant = reduce(&r);
    return __pack(divide(__sine(r, quadrant, precise), __sine(r, quadrant + 1, precise)));
}

double sin(double x)
{
    return shifted_sine(x, 0, 1);
}

float sinf(float x)
{
    return __narrow(shifted_sine(x, 0, 0));
}

double cos(double x)
{
    return shifted_sine(x, 1, 1);
}

float cosf(float x)
{
    return __narrow(shifted_sine(x, 1, 0));
}

double tan(double x)
{
    return tangent(x, 1);
}

float tanf(float x)
{
    return __narrow(tangent(x, 0));
}

void sincos(double x, double *sine, double *cosine)
{
    *sine = sin(x);
    *cosine = cos(x);
}

void sincosf(float x, float *sine, float *cosine)
{
    *sine = sinf(x);
    *cosine = cosf(x);
}

long double sinl(long double x)
{
    return sin(x);
}

long double cosl(long double x)
{
    return cos(x);
}

long double tanl(long double x)
{
    return tan(x);
}
