/* x is 2^k * (1 + r) / c, where c is a 10-bit reciprocal picked by x's top bits, so that r is
 * small and exact. The sum keeps 117 fraction bits, because pow magnifies its error. */
#include "extended.h"

/* -log(c) for c = round(65536 / (64 + i)) / 1024: 64 bits, and the 16 after them. */
static const uint64_t logarithms[] = {
    0x0000000000000000, 0x0408159624d611d2, 0x07dea6c59e0a156c, 0x0bc42cad1abbdd3c,
    0x0f7518e0035c3dd8, 0x1333d7f8183f4b6a, 0x1700d30aeac0e0f4, 0x1a956d3ecade6379,
    0x1e3707ee30487b42, 0x219cfd9b9985194b, 0x250ea7782357494e, 0x288c573b9367b7a7,
    0x2c1662016128eba9, 0x2f60122ca2a518a0, 0x32b4b5b9ee02fe45, 0x35c594dece57a8d5,
    0x392ff00f3a89d8b0, 0x3c550ef4d6582381, 0x3f84317cc414bba4, 0x426a95cb9b1b50a1,
    0x45ad732eb3edcd66, 0x48a607efbde5ebde, 0x4ba78af3848a1806, 0x4eb2328e39717a08,
    0x516e30285f7c4ddb, 0x548ab81ce28f5f38, 0x5756f77d657cbe9a, 0x5a2b20fa71a85069,
    0x5d0761db19eec584, 0x5f8ee2926b00155d, 0x627acebd0ca1d160, 0x651050d280c965c0,
    0x67ac91b2d3ba84b9, 0x6a4fb4f22b678dbc, 0x6cf9df411b5c9da8, 0x6fab36789c6b4537,
    0x7263e1a6a72eefa9, 0x74befa4c80d31c15, 0x771facf46467ac1b, 0x79ed0b0f76b5cd57,
    0x7c5a3dfec1714825, 0x7ecd62bde92210bf, 0x814696b54b1fa3fe, 0x83c5f8299e2b4091,
    0x85df97e91eea0740, 0x886a9e5e0407bf17, 0x8a8e1fb794b09134, 0x8d2539c5bd19e2b1,
    0x8f52fb73875c1747, 0x918586c5f5e4bf01, 0x93bcf0f649f65233, 0x95f94fcc20e1d8a3,
    0x983ab9a278709be8, 0x9a81456cec642e0f, 0x9ccd0abd301f399c, 0x9ea71573dbf15ac8,
    0xa0fc7fc238eb087b, 0xa2de62326449d0a2, 0xa53dc3df8fd4123a, 0xa727c1962b06eb6f,
    0xa9157039c51ebe70, 0xab83d135dc633301, 0xad7a02e1b24efd31, 0xaf74155120c9011c,
};
static const uint16_t logarithm_tails[] = {
    0x0000, 0x7c8f, 0x938e, 0xbdf1, 0x3607, 0x4abf, 0x6d4d, 0x4c03,
    0x733b, 0x6b00, 0x3593, 0x58ee, 0x3677, 0x34fa, 0x0b14, 0xae55,
    0xd463, 0x7787, 0x6f1d, 0xe173, 0xfbd3, 0x9f6a, 0x0947, 0x21ff,
    0xe306, 0x40b2, 0xbeeb, 0x93ab, 0xa4ee, 0xd17f, 0x60f2, 0xe4b0,
    0xd3ce, 0xafaa, 0x11ca, 0x6dc4, 0x3436, 0x43c8, 0xdc6e, 0xd647,
    0xfac2, 0x4783, 0xc304, 0x20f7, 0x56b6, 0x2d54, 0x2eb6, 0x2604,
    0xeb80, 0x9b92, 0x7336, 0x861d, 0x5663, 0xe54a, 0x6228, 0xff7e,
    0xae99, 0xd801, 0x4eb6, 0x772c, 0x8165, 0x7fe6, 0xd608, 0x066d,
};

/* (r - log(1 + r)) / r^2 in powers of -(r + 5/512), fitted at Chebyshev nodes. */
static const uint64_t terms[] = {
    0x80d6e87be61236a1, 0x56991fdc30d91f3b, 0x4186569c6d33efc8, 0x34e6f33dfd0625e4,
    0x2c7fc47309279d3f, 0x2680f1cb276f8e15, 0x21f31b08df037cc5, 0x1c72ea0d6f8d0526,
};

fixed __log_fixed(extended x, int precise)
{
    unsigned index = ((unsigned)(x.significand >> 56) + 1) / 2 - 64;
    uint32_t reciprocal = (UINT32_C(65536) + (64 + index) / 2) / (64 + index);
    /* Q69; the 1 of 1 + r wraps away. */
    uint64_t r = (x.significand >> 4) * reciprocal + ((x.significand & 15) * reciprocal >> 4);
    int below = r >> 63, k = x.exponent + (int)(index / 64);
    uint64_t size = below ? -r : r;
    index %= 64;

    uint64_t offset = (r + (UINT64_C(5) << 60)) >> 5;
    uint64_t curve = __polynomial(offset, terms, precise ? COUNT(terms) : 5, 1, precise);
    fixed sum =
        __fixed_add(__full_product(size, __high_product(size, curve)), (fixed){0, 1L << 20});
    sum = __fixed_negated_if(1, __fixed_shift_right(sum, 21));
    sum = __fixed_add(sum, (fixed){(r >> 16) - ((uint64_t)below << 48), r << 48});
    uint64_t top = logarithms[index];
    sum = __fixed_add(sum, (fixed){top >> 11, top << 53 | (uint64_t)logarithm_tails[index] << 37});

    /* ln(2) in three parts, each small enough to multiply by k. */
    uint64_t count = k < 0 ? -k : k, middle = count * UINT64_C(0x35793c76);
    fixed whole = {count * UINT64_C(0x162e42fefa39ef) + (middle >> 32), middle << 32};
    whole = __fixed_add(whole, (fixed){0, count * UINT64_C(0x73007e5f)});
    return __fixed_add(sum, __fixed_negated_if(k < 0, whole));
}

extended __log(extended x, int precise)
{
    return __from_fixed(__log_fixed(x, precise), 117);
}
