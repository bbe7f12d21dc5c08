#include "extended.h"

extended __extended_add(extended a, extended b)
{
    if (!a.significand || !b.significand)
        return a.significand ? a : with_sign(b, b.negative && b.significand);
    if (a.exponent < b.exponent || (a.exponent == b.exponent && a.significand < b.significand)) {
        extended larger = b;
        b = a;
        a = larger;
    }
    /* One spare bit takes the carry. */
    fixed sum = {a.significand >> 1, a.significand << 63};
    fixed addend = __fixed_shift_right((fixed){b.significand, 0}, a.exponent - b.exponent + 1);
    sum = __fixed_add(sum, __fixed_negated_if(a.negative != b.negative, addend));
    a.exponent += 1 - __fixed_normalize(&sum);
    a.significand = sum.high + (sum.low >> 63 && ~sum.high);
    a.negative &= sum.high != 0;
    return a;
}

extended __extended_subtract(extended a, extended b)
{
    return add(a, negated(b));
}

extended __extended_multiply(extended a, extended b)
{
    fixed product = __full_product(a.significand, b.significand);
    int exponent = a.exponent + b.exponent + 1;
    if (!(product.high >> 63)) {
        product = __fixed_add(product, product);
        exponent--;
    }
    product.high += product.low >> 63 && ~product.high;
    return (extended){product.high, exponent, a.negative ^ b.negative};
}

/* One 32-bit digit of a long division. The rest is below the divisor, before and after. */
static uint64_t quotient_digit(uint64_t *rest, uint32_t next, uint64_t divisor)
{
    uint64_t top = divisor >> 32, digit = *rest / top, spare = *rest - digit * top;
    while (!(spare >> 32) && (digit >> 32 || digit * (uint32_t)divisor > (spare << 32 | next))) {
        digit--;
        spare += top;
    }
    *rest = (*rest << 32 | next) - digit * divisor;
    return digit;
}

extended __extended_divide(extended a, extended b)
{
    uint64_t rest = a.significand;
    uint32_t next = 0;
    int exponent = a.exponent - b.exponent - 1;
    if (rest >= b.significand) {
        next = (uint32_t)rest << 31;
        rest >>= 1;
        exponent++;
    }
    uint64_t quotient = quotient_digit(&rest, next, b.significand) << 32;
    quotient |= quotient_digit(&rest, 0, b.significand);
    quotient += rest > b.significand / 2 && ~quotient;
    return (extended){quotient, exponent, a.negative ^ b.negative};
}
