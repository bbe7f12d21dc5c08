#include <stdint.h>

uint32_t __ashlsi3(uint32_t value, int count)
{
    if (count & 16)
        value <<= 16;
    if (count & 8)
        value <<= 8;
    if (count & 4)
        value <<= 4;
    if (count & 2)
        value <<= 2;
    if (count & 1)
        value <<= 1;
    return value;
}

uint32_t __lshrsi3(uint32_t value, int count)
{
    if (count & 16)
        value >>= 16;
    if (count & 8)
        value >>= 8;
    if (count & 4)
        value >>= 4;
    if (count & 2)
        value >>= 2;
    if (count & 1)
        value >>= 1;
    return value;
}

int32_t __ashrsi3(int32_t value, int count)
{
    return value < 0 ? ~__lshrsi3(~value, count) : __lshrsi3(value, count);
}
