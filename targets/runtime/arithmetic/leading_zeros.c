#include "bit_length.h"

#if __SIZEOF_POINTER__ == 8
int __clzhi2(uint16_t value)
{
    return 16 - bit_length32(value);
}

int __clzsi2(uint32_t value)
{
    return 32 - bit_length32(value);
}

int __clzdi2(uint64_t value)
{
    return 64 - bit_length64(value);
}
#else
int __clzhi2(uint16_t value)
{
    int count = 16;
    if (value >> 8) {
        value >>= 8;
        count = 8;
    }
    for (; value; value >>= 1)
        count--;
    return count;
}

int __clzsi2(uint32_t value)
{
    return value >> 16 ? __clzhi2(value >> 16) : 16 + __clzhi2(value);
}

int __clzdi2(uint64_t value)
{
    return value >> 32 ? __clzsi2(value >> 32) : 32 + __clzsi2(value);
}
#endif
