#include <stdint.h>

#if __SIZEOF_POINTER__ == 8
int __popcountdi2(uint64_t value)
{
    value -= value >> 1 & 0x5555555555555555;
    value = (value & 0x3333333333333333) + (value >> 2 & 0x3333333333333333);
    return ((value + (value >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

int __popcountsi2(uint32_t value)
{
    return __popcountdi2(value);
}

int __popcounthi2(uint16_t value)
{
    return __popcountdi2(value);
}
#else
int __popcounthi2(uint16_t value)
{
    int count = 0;
    for (; value; value &= value - 1)
        count++;
    return count;
}

int __popcountsi2(uint32_t value)
{
    return __popcounthi2(value) + __popcounthi2(value >> 16);
}

int __popcountdi2(uint64_t value)
{
    return __popcountsi2(value) + __popcountsi2(value >> 32);
}
#endif
