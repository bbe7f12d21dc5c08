#include <stdint.h>

typedef uint16_t whole;
#include "divide.h"

uint16_t __udivhi3(uint16_t a, uint16_t b)
{
    return divide(a, b, 0);
}

uint16_t __umodhi3(uint16_t a, uint16_t b)
{
    return divide(a, b, 1);
}

int16_t __divhi3(int16_t a, int16_t b)
{
    return divide_signed(a, b, 0);
}

int16_t __modhi3(int16_t a, int16_t b)
{
    return divide_signed(a, b, 1);
}
