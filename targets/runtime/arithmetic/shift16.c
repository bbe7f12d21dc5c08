#include <stdint.h>

uint16_t __ashlhi3(uint16_t value, int count)
{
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

uint16_t __lshrhi3(uint16_t value, int count)
{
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

int16_t __ashrhi3(int16_t value, int count)
{
    return value < 0 ? ~__lshrhi3(~value, count) : __lshrhi3(value, count);
}
