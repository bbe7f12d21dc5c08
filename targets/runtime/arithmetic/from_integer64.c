#include "bit_length.h"
#include "soft.h"

#define to_float(negative, magnitude) float_round_wide(negative, 0, magnitude)

static double to_double(int negative, uint64_t magnitude)
{
#if HAS_FAST_PATHS
    if (LIKELY(magnitude - 1 < 2 * DOUBLE_UNIT - 1)) {
        uint64_t length = bit_length64(magnitude);
        return double_from((magnitude << (53 - length)) +
                           ((length + 1021 + 2048 * (uint64_t)negative) << 52));
    }
#endif
    return __double_round(negative, 0, magnitude);
}

float __floatdisf(int64_t value)
{
    return value < 0 ? to_float(1, -(uint64_t)value) : to_float(0, value);
}

float __floatundisf(uint64_t value)
{
    return to_float(0, value);
}

double __floatdidf(int64_t value)
{
    return value < 0 ? to_double(1, -(uint64_t)value) : to_double(0, value);
}

double __floatundidf(uint64_t value)
{
    return to_double(0, value);
}
