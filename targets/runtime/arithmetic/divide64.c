#include <stdint.h>

typedef uint64_t whole;
#define HALF uint32_t
#include "divide.h"

uint64_t __udivdi3(uint64_t a, uint64_t b)
{
    return divide(a, b, 0);
}

uint64_t __umoddi3(uint64_t a, uint64_t b)
{
    return divide(a, b, 1);
}

int64_t __divdi3(int64_t a, int64_t b)
{
    return divide_signed(a, b, 0);
}

int64_t __moddi3(int64_t a, int64_t b)
{
    return divide_signed(a, b, 1);
}
