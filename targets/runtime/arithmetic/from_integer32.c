#include "bit_length.h"
#include "soft.h"

INLINE float to_float(int negative, uint32_t magnitude)
{
#if HAS_FAST_PATHS
    if (!magnitude)
        return float_from(0);
    uint64_t length = bit_length32(magnitude);
    uint64_t top = (length + 125 + 256 * (uint64_t)negative) << 23;
    if (LIKELY(length <= 24))
        return float_from(top + ((uint64_t)magnitude << 24 >> length));
    uint64_t long_form = (uint64_t)magnitude << 32 >> length;
    return float_from(top + (((long_form >> 8 & 1) + long_form + 0x7f) >> 8));
#else
    return __float_round(negative, 0, magnitude);
#endif
}

INLINE double to_double(int negative, uint32_t magnitude)
{
#if HAS_FAST_PATHS
    if (!magnitude)
        return double_from(0);
    uint64_t length = bit_length32(magnitude);
    return double_from(((uint64_t)magnitude << 32 >> length << 21) +
                       ((length + 1021 + 2048 * (uint64_t)negative) << 52));
#else
    return __double_round(negative, 0, magnitude);
#endif
}

#if HAS_FAST_PATHS && !defined __OPTIMIZE_SIZE__
/* Pixels and samples are what programs convert most. */
#define ROW4(n) n, n + 1, n + 2, n + 3
#define ROW16(n) ROW4(n), ROW4(n + 4), ROW4(n + 8), ROW4(n + 12)
#define ROW64(n) ROW16(n), ROW16(n + 16), ROW16(n + 32), ROW16(n + 48)
static const float bytes[256] = {ROW64(0), ROW64(64), ROW64(128), ROW64(192)};
#define RETURN_IF_BYTE(value) if ((uint32_t)(value) < 256) return bytes[(uint32_t)(value)]
#else
#define RETURN_IF_BYTE(value)
#endif

float __floatsisf(int32_t value)
{
    RETURN_IF_BYTE(value);
    return value < 0 ? to_float(1, -(uint32_t)value) : to_float(0, value);
}

float __floatunsisf(uint32_t value)
{
    RETURN_IF_BYTE(value);
    return to_float(0, value);
}

double __floatsidf(int32_t value)
{
    return value < 0 ? to_double(1, -(uint32_t)value) : to_double(0, value);
}

double __floatunsidf(uint32_t value)
{
    return to_double(0, value);
}
