#include <stdint.h>

typedef uint32_t whole;
#define BITS 32
#include "shift.h"

uint32_t __ashlsi3(uint32_t value, int count)
{
    return shift_left(value, count);
}

uint32_t __lshrsi3(uint32_t value, int count)
{
    return shift_right(value, count);
}

int32_t __ashrsi3(int32_t value, int count)
{
    return value < 0 ? ~__lshrsi3(~value, count) : __lshrsi3(value, count);
}
