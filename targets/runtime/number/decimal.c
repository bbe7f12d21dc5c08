#include "decimal.h"

/* The largest steps whose products fit. */
#if LIMB_DIGITS == 9
#define DOUBLINGS 34
#define HALVINGS 14
const limb __powers_of_ten[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
#else
#define DOUBLINGS 18
#define HALVINGS 8
const limb __powers_of_ten[] = {1, 10, 100, 1000};
#endif

void __decimal_multiply_add(struct decimal *number, limb_product factor, limb_product carry)
{
    limb *at = number->limbs;
    for (limb *end = at + number->count; at != end; at++) {
        carry += *at * factor;
        *at = carry % LIMB_BASE;
        carry /= LIMB_BASE;
    }
    for (; carry; carry /= LIMB_BASE, number->count++)
        *at++ = carry % LIMB_BASE;
}

void __decimal_scale(struct decimal *number, int power)
{
    while (power) {
        limb_product factor = 1;
        if (power > 0) {
            int step = power < DOUBLINGS ? power : DOUBLINGS;
            factor <<= step;
            power -= step;
        } else {
            unsigned step = power > -HALVINGS ? -power : HALVINGS;
            power += step;
            number->exponent -= step;
            while (step--)
                factor *= 5;
        }
        __decimal_multiply_add(number, factor, 0);
    }
}

int __decimal_magnitude(const struct decimal *number)
{
    if (!number->count)
        return 1;
    int magnitude = number->exponent + (int)(number->count - 1) * LIMB_DIGITS;
    for (limb top = number->limbs[number->count - 1]; top; top /= 10)
        magnitude++;
    return magnitude;
}

unsigned __decimal_digit(const struct decimal *number, int place)
{
    unsigned index = place - number->exponent;
    if (index / LIMB_DIGITS >= number->count)
        return 0;
    return number->limbs[index / LIMB_DIGITS] / __powers_of_ten[index % LIMB_DIGITS] % 10;
}

int __decimal_any_below(const struct decimal *number, int place)
{
    int digits = place - number->exponent;
    for (unsigned i = 0; digits > 0 && i < number->count; i++, digits -= LIMB_DIGITS)
        if (digits < LIMB_DIGITS ? number->limbs[i] % __powers_of_ten[digits] : number->limbs[i])
            return 1;
    return 0;
}
