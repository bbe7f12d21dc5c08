#include <stdint.h>

typedef uint32_t whole;
#if __INT_MAX__ == 32767
#define HALF uint16_t
#endif
#include "divide.h"

uint32_t __udivsi3(uint32_t a, uint32_t b)
{
    return divide(a, b, 0);
}

uint32_t __umodsi3(uint32_t a, uint32_t b)
{
    return divide(a, b, 1);
}

int32_t __divsi3(int32_t a, int32_t b)
{
    return divide_signed(a, b, 0);
}

int32_t __modsi3(int32_t a, int32_t b)
{
    return divide_signed(a, b, 1);
}
