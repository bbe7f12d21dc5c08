#include <stdint.h>

uint64_t __ashldi3(uint64_t value, int count)
{
    uint32_t low = value, high = value >> 32;
    if (count & 32)
        return (uint64_t)(low << (count & 31)) << 32;
    return (uint64_t)(high << count | low >> 1 >> (31 - count)) << 32 | low << count;
}

uint64_t __lshrdi3(uint64_t value, int count)
{
    uint32_t low = value, high = value >> 32;
    if (count & 32)
        return high >> (count & 31);
    return (uint64_t)(high >> count) << 32 | (low >> count | high << 1 << (31 - count));
}

int64_t __ashrdi3(int64_t value, int count)
{
    return value < 0 ? ~__lshrdi3(~value, count) : __lshrdi3(value, count);
}
