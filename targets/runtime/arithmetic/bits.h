/* IEEE numbers as integers. */
#ifndef ARITHMETIC_BITS_H
#define ARITHMETIC_BITS_H

#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((__noinline__, __cold__))
#define INLINE static inline __attribute__((__always_inline__))

#define FLOAT_SIGN UINT32_C(0x80000000)
#define FLOAT_INFINITY UINT32_C(0x7f800000)
#define FLOAT_UNIT UINT32_C(0x00800000) /* the leading bit that is not stored */
#define DOUBLE_SIGN UINT64_C(0x8000000000000000)
#define DOUBLE_INFINITY UINT64_C(0x7ff0000000000000)
#define DOUBLE_UNIT UINT64_C(0x0010000000000000)

INLINE uint32_t float_bits(float value)
{
    union { float value; uint32_t bits; } both;
    both.value = value;
    return both.bits;
}

INLINE float float_from(uint32_t bits)
{
    union { float value; uint32_t bits; } both;
    both.bits = bits;
    return both.value;
}

INLINE uint64_t double_bits(double value)
{
    union { double value; uint64_t bits; } both;
    both.value = value;
    return both.bits;
}

INLINE double double_from(uint64_t bits)
{
    union { double value; uint64_t bits; } both;
    both.bits = bits;
    return both.value;
}

#endif
