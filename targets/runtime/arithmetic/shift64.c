#include <stdint.h>

typedef uint64_t whole;
#define BITS 64
#define HALF uint32_t
#include "shift.h"

uint64_t __ashldi3(uint64_t value, int count)
{
    return shift_left(value, count);
}

uint64_t __lshrdi3(uint64_t value, int count)
{
    return shift_right(value, count);
}

int64_t __ashrdi3(int64_t value, int count)
{
    return value < 0 ? ~__lshrdi3(~value, count) : __lshrdi3(value, count);
}
