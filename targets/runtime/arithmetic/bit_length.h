#ifndef ARITHMETIC_BIT_LENGTH_H
#define ARITHMETIC_BIT_LENGTH_H

#include "bits.h"

/* The place of a byte's top bit, counted from 1. */
extern const unsigned char __byte_length[256];

/* The number of bits up to the top one. Small values are quickest. */
INLINE uint64_t bit_length32(uint64_t value)
{
    if (value < 0x10000)
        return value < 0x100 ? __byte_length[value] : __byte_length[value >> 8] + 8;
    return value < 0x1000000 ? __byte_length[value >> 16] + 16 : __byte_length[value >> 24] + 24;
}

INLINE uint64_t bit_length64(uint64_t value)
{
    return value >> 32 ? bit_length32(value >> 32) + 32 : bit_length32(value);
}

#endif
