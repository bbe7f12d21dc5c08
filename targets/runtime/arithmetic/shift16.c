#include <stdint.h>

typedef uint16_t whole;
#define BITS 16
#include "shift.h"

uint16_t __ashlhi3(uint16_t value, int count)
{
    return shift_left(value, count);
}

uint16_t __lshrhi3(uint16_t value, int count)
{
    return shift_right(value, count);
}

int16_t __ashrhi3(int16_t value, int count)
{
    return value < 0 ? ~__lshrhi3(~value, count) : __lshrhi3(value, count);
}
