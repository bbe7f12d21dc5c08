/* Near 2 the logarithm of gamma is a power series, and other small arguments step there. From 16
 * on it is Stirling's series. Negative arguments are reflected. */
#include "extended.h"

int signgam;

/* (zeta(k) - 1) / k, from k = 2. */
static const uint64_t zeta_terms[] = {
    0x528d3312983e9918, 0x113e001a55760681, 0x0544c8ab1f6120db, 0x01e404fc218f5f18,
    0x00bd6eb756db617f, 0x004e2b170afe381f, 0x002166d5f0c72dd1, 0x000e9fea63b697e4,
    0x0006849ec3c5f597, 0x0002f1bcb7af903e, 0x0001580dcee66eb0, 0x00009e5e4b1e7112,
    0x00004965e8e7cd2b, 0x000022365d6ecf2b, 0x000010064cdeb22f, 0x0000078980364f3f,
    0x0000038ed7767e0f, 0x000001af5a6cbbf9, 0x000000ccdc9e1038, 0x000000618b1cd37d,
    0x0000002e8d3b599f, 0x00000016434a8448, 0x0000000aaad43c00, 0x000000051ec59e49,
    0x00000002762ba566, 0x000000012f69a9fb, 0x000000009249951a, 0x00000000469f09bb,
    0x0000000022222dcd,
};

/* |B(2k)| / (2k * (2k - 1)), from k = 1. */
static const uint64_t stirling_terms[] = {
    0x1555555555555555, 0x00b60b60b60b60b6, 0x0034034034034034, 0x0027027027027027,
    0x00372a3c5631fe47, 0x007daac36664f1f2, 0x01a41a41a41a41a4, 0x0790a1b2c3d4e5f7,
};

#define HALF POWER_OF_TWO(-1)
#define ONE_LESS_EULER UINT64_C(0x6c3b981c824f385b)

/* log(gamma(2 + t)), for t from -1/2 to 1/2. */
static extended near_two(extended t)
{
    uint64_t size = __fraction_of(t);
    uint64_t curve = __polynomial(size, zeta_terms, COUNT(zeta_terms), !t.negative, 1);
    curve = __full_product(size, curve).high;
    return multiply(t, __normalized(0, -64, ONE_LESS_EULER + (t.negative ? -curve : curve)));
}

/* For a positive x below 16, gamma(x) is *factor times e to the result. */
static extended step_to_two(extended x, extended *factor)
{
    unsigned nearest =
        x.exponent < -1 ? 0 : ((unsigned)(x.significand >> (62 - x.exponent)) + 1) / 2;
    extended t = subtract(x, from_unsigned(nearest));
    *factor = nearest > 1 ? ONE : divide(ONE, nearest ? x : multiply(x, add(x, ONE)));
    for (unsigned i = 2; i < nearest; i++)
        *factor = multiply(*factor, add(t, from_unsigned(i)));
    return near_two(nearest ? t : x);
}

/* log(gamma(x)) - ((x - 1/2) * log(x) - x). */
static extended stirling_rest(extended x)
{
    const extended log_root_two_pi = {0xeb3f8e4325f5a535, -1, 0};
    extended inverse = divide(ONE, x);
    uint64_t square = __fraction_of(multiply(inverse, inverse));
    uint64_t series = __polynomial(square, stirling_terms, COUNT(stirling_terms), 1, 1);
    return add(log_root_two_pi, multiply(inverse, __normalized(0, -64, series)));
}

static extended positive_gamma(extended x)
{
    if (x.exponent < 4) {
        extended factor, logarithm = step_to_two(x, &factor);
        return multiply(factor, __exp(logarithm, 1));
    }
    if (x.exponent > 7)
        return POWER_OF_TWO(2000);
    fixed z = __scale_logarithm(__log_fixed(x, 1), subtract(x, HALF));
    z = __fixed_add(__fixed_add(z, __to_fixed(negated(x), 64)), __to_fixed(stirling_rest(x), 64));
    return __exp_fixed(z, 1);
}

static extended positive_log_gamma(extended x)
{
    if (x.exponent >= 4)
        return add(subtract(multiply(subtract(x, HALF), __log(x, 1)), x), stirling_rest(x));
    extended factor, logarithm = step_to_two(x, &factor);
    /* From 1/2 to 3/2 the factor is 1/x, whose rounding would show near the zero at 1. */
    if (x.exponent == -1 || (x.exponent == 0 && x.significand >> 62 == 2))
        return subtract(logarithm, __log(x, 1));
    return add(logarithm, __log(factor, 1));
}

/* gamma(x) * gamma(-x), for a negative x that is not whole. */
static extended reflection(double x)
{
    double halves = rint(2 * x);
    extended rest = multiply(PI, __unpack(x - halves / 2));
    extended sine = __sine(rest, (unsigned)(long long)halves, 1);
    return divide(PI, multiply(negated(__unpack(x)), sine));
}

static int is_pole(double x)
{
    return x <= 0 && x == trunc(x);
}

double tgamma(double x)
{
    if (is_pole(x))
        return x == 0 ? __pole_error(is_negative(x)) : __domain_error();
    if (!is_finite(x))
        return x;
    extended gamma = positive_gamma(with_sign(__unpack(x), 0));
    return __pack(is_negative(x) ? divide(reflection(x), gamma) : gamma);
}

double lgamma(double x)
{
    signgam = double_bits(x) == DOUBLE_SIGN ? -1 : 1;
    if (!is_finite(x))
        return fabs(x);
    if (is_pole(x))
        return __pole_error(0);
    extended logarithm = positive_log_gamma(with_sign(__unpack(x), 0));
    if (!is_negative(x))
        return __pack(logarithm);
    extended product = reflection(x);
    signgam = product.negative ? -1 : 1;
    /* For a tiny x the product is beyond the kernel's range, but its root is not. */
    if (product.exponent > 1024)
        return __pack(subtract(scaled(__log(__extended_sqrt(product), 1), 1), logarithm));
    return __pack(subtract(__log(product, 1), logarithm));
}

float tgammaf(float x)
{
    return __narrow(tgamma(x));
}

long double tgammal(long double x)
{
    return tgamma(x);
}

float lgammaf(float x)
{
    return __narrow(lgamma(x));
}

long double lgammal(long double x)
{
    return lgamma(x);
}
