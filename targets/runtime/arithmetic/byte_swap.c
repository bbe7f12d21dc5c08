#include <stdint.h>

uint16_t __bswaphi2(uint16_t value)
{
    return value << 8 | value >> 8;
}

uint32_t __bswapsi2(uint32_t value)
{
    return value << 24 | (value & 0xff00) << 8 | (value >> 8 & 0xff00) | value >> 24;
}

uint64_t __bswapdi2(uint64_t value)
{
    return (uint64_t)__bswapsi2(value) << 32 | __bswapsi2(value >> 32);
}
