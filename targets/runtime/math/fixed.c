#include "extended.h"

uint64_t __high_product(uint64_t a, uint64_t b)
{
    return (a >> 32) * (b >> 32) + ((a >> 32) * (uint32_t)b >> 32) +
           ((uint32_t)a * (b >> 32) >> 32);
}

fixed __full_product(uint64_t a, uint64_t b)
{
    uint64_t first = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
    uint64_t second = (uint32_t)a * (b >> 32) + (uint32_t)first;
    return (fixed){(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b};
}

fixed __fixed_add(fixed a, fixed b)
{
    a.low += b.low;
    return (fixed){a.high + b.high + (a.low < b.low), a.low};
}

fixed __fixed_negated_if(int negative, fixed a)
{
    return negative ? (fixed){~a.high + !a.low, -a.low} : a;
}

fixed __fixed_shift_right(fixed a, unsigned count)
{
    if (count >= 64)
        return (fixed){0, count < 128 ? a.high >> (count - 64) : 0};
    return (fixed){a.high >> count, a.low >> count | a.high << 1 << (63 - count)};
}

int __fixed_normalize(fixed *a)
{
    int words = 0;
    if (!a->high) {
        if (!a->low)
            return 0;
        *a = (fixed){a->low, 0};
        words = 64;
    }
    int zeros = __builtin_clzll(a->high);
    *a = (fixed){a->high << zeros | a->low >> 1 >> (63 - zeros), a->low << zeros};
    return words + zeros;
}

extended __from_fixed(fixed a, int fraction_bits)
{
    int negative = a.high >> 63;
    a = __fixed_negated_if(negative, a);
    int exponent = 127 - fraction_bits - __fixed_normalize(&a);
    return (extended){a.high, exponent, negative};
}

fixed __to_fixed(extended x, int fraction_bits)
{
    fixed a = __fixed_shift_right((fixed){x.significand, 0}, 127 - fraction_bits - x.exponent);
    return __fixed_negated_if(x.negative, a);
}
