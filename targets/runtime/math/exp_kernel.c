/* e^z is 2^(n/32) * e^r, with r from 0 to a little over ln(2)/32. */
#include "extended.h"

/* 2^(i/32) in Q62. */
static const uint64_t steps[] = {
    0x4000000000000000, 0x4166c34c5615d0ec, 0x42d561b3e6243d8a, 0x444c0740496d4294,
    0x45cae0f1f545eb73, 0x47521cc5a2e6a9e0, 0x48e1e9b9d588e19b, 0x4a7a77d47f7b84b1,
    0x4c1bf828c6dc54b8, 0x4dc69cdceaa72a9c, 0x4f7a993048d088d7, 0x513821818624b40c,
    0x52ff6b54d8a89c75, 0x54d0ad5a753e077c, 0x56ac1f752150a563, 0x5891fac0e95612c8,
    0x5a827999fcef3242, 0x5c7dd7a3b17dcf75, 0x5e8451cfac061b5f, 0x6096266533384a2b,
    0x62b39508aa836d6f, 0x64dcdec3371793d1, 0x6712460a8fc24072, 0x69540ec8f895722d,
    0x6ba27e656b4eb57a, 0x6dfddbcbed791bab, 0x70666f76154a7089, 0x72dc8373be41a454,
    0x75606373ee921c97, 0x77f25ccdee6d7ae6, 0x7a92be8a92436616, 0x7d41d96db915019d,
};

/* (e^r - 1 - r) / r^2, fitted at Chebyshev nodes. */
static const uint64_t terms[] = {
    0x7fffffffffffffe7, 0x2aaaaaaaaaabe7d8, 0x0aaaaaaaa81612cc, 0x022222241934475a,
    0x005b05033e3c597a, 0x000d1c3f50401cb4,
};

extended __exp_fixed(fixed z, int precise)
{
    /* z in Q20 times 32/ln(2) in Q24, biased low so that r is never negative. */
    int64_t n = ((int64_t)(z.high << 20 | z.low >> 44) * 774541002 - (INT64_C(1) << 34)) >> 44;
    uint64_t r = z.low - n * UINT64_C(0x58b90bfbe8e7bcd) - (n * INT64_C(0x5e4f1d9d) >> 32);
    uint64_t step = steps[n & 31],
             curve = __polynomial(r, terms, precise ? COUNT(terms) : 3, 0, precise);
    if (precise)
        step += __high_product(step, r + __high_product(r, __high_product(r, curve)));
    else
        step += (step >> 32) * ((r + (r >> 32) * ((r >> 32) * (curve >> 32) >> 32)) >> 32);
    int exponent = n >> 5;
    return step >> 63 ? (extended){step, exponent + 1, 0} : (extended){step << 1, exponent, 0};
}

extended __exp(extended x, int precise)
{
    if (x.exponent > 11)
        x.exponent = 11;
    return __exp_fixed(__to_fixed(x, 64), precise);
}

fixed __scale_logarithm(fixed logarithm, extended y)
{
    int negative = logarithm.high >> 63;
    logarithm = __fixed_negated_if(negative, logarithm);
    int shift = 52 + __fixed_normalize(&logarithm) - y.exponent;
    fixed product = __fixed_add(__full_product(logarithm.high, y.significand),
                              (fixed){0, __high_product(logarithm.low, y.significand)});
    product = __fixed_shift_right(product, shift < 51 ? 51 : shift);
    return __fixed_negated_if(negative ^ y.negative, product);
}
