#define WIDTH 64
#include "general.h"

double __double_round(int negative, int exponent, uint64_t significand)
{
    return general_round(negative, exponent, significand);
}
