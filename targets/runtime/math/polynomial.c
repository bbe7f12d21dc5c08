#include "extended.h"

uint64_t __polynomial(uint64_t x, const uint64_t *terms, size_t count, int alternating, int precise)
{
    const uint64_t *term = terms + count - 1;
    uint64_t sum = *term;
    if (!precise) {
        uint64_t factor = alternating ? -(x >> 32) : x >> 32;
        while (term != terms)
            sum = (sum >> 32) * factor + *--term;
    } else if (alternating) {
        while (term != terms)
            sum = *--term - __high_product(sum, x);
    } else {
        while (term != terms)
            sum = __high_product(sum, x) + *--term;
    }
    return sum;
}

extended __adjust(extended x, uint64_t fraction, int downward)
{
    uint64_t change = __high_product(x.significand, fraction);
    if (downward) {
        x.significand -= change;
        if (!(x.significand >> 63)) {
            x.significand <<= 1;
            x.exponent--;
        }
    } else if ((x.significand += change) < change) {
        x.significand = x.significand >> 1 | DOUBLE_SIGN;
        x.exponent++;
    }
    return x;
}
