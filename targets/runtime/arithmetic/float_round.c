#define WIDTH 32
#include "general.h"

float __float_round(int negative, int exponent, uint32_t significand)
{
    return general_round(negative, exponent, significand);
}
