/* Exact decimal numbers, for both directions between floats and text.
 *
 * The value is the limbs, lowest first, times 10^exponent. Halving is exact too: it multiplies by 5
 * and lowers the exponent. The top limb is never 0, and the owner provides room for all the digits.
 */
#ifndef NUMBER_DECIMAL_H
#define NUMBER_DECIMAL_H

#include <stdint.h>

#if __SIZEOF_POINTER__ == 8
typedef uint32_t limb;
typedef uint64_t limb_product;
#define LIMB_DIGITS 9
#define LIMB_BASE 1000000000
#else
typedef uint16_t limb;
typedef uint32_t limb_product;
#define LIMB_DIGITS 4
#define LIMB_BASE 10000
#endif

struct decimal {
    limb *limbs;
    unsigned count;
    int exponent;
};

extern const limb __powers_of_ten[LIMB_DIGITS];

void __decimal_multiply_add(struct decimal *number, limb_product factor, limb_product addend);
/* Multiplies by 2^power. */
void __decimal_scale(struct decimal *number, int power);
/* The n with 10^(n-1) <= number < 10^n, or 1 for zero. */
int __decimal_magnitude(const struct decimal *number);
/* The digit worth 10^place. */
unsigned __decimal_digit(const struct decimal *number, int place);
/* Whether any digit below 10^place is not 0. */
int __decimal_any_below(const struct decimal *number, int place);

#endif
