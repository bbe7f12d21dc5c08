#include "extended.h"

/* (r - sin r) / r^3 and (1 - cos r) / r^2 in powers of -r^2, fitted at Chebyshev nodes. */
static const uint64_t sine_terms[] = {
    0x2aaaaaaaaaaaaaaa, 0x0222222222222200, 0x000d00d00d00cc94, 0x00002e3bc74a8bd3,
    0x0000006b991503d3, 0x00000000b090be26, 0x0000000000d58b1b,
};
static const uint64_t cosine_terms[] = {
    0x8000000000000000, 0x0aaaaaaaaaaaaaaa, 0x005b05b05b05b04e, 0x0001a01a01a01958,
    0x0000049f93edd9f3, 0x00000008f76c6976, 0x000000000c9c9e88, 0x00000000000d5843,
};

extended __sine(extended r, unsigned quadrant, int precise)
{
    uint64_t size = __fraction_of(r), square = __high_product(size, size);
    if (quadrant & 1) {
        uint64_t curve =
            __polynomial(square, cosine_terms, precise ? COUNT(cosine_terms) : 5, 1, precise);
        r = (extended){~__high_product(square, curve), -1, 0};
    } else if (r.significand) {
        uint64_t curve =
            __polynomial(square, sine_terms, precise ? COUNT(sine_terms) : 4, 1, precise);
        r = __adjust(r, __high_product(square, curve), 1);
    }
    r.negative ^= quadrant >> 1 & 1;
    return r;
}
