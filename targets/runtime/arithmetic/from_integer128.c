#include "soft.h"

#ifdef __SIZEOF_INT128__
/* Keeps the top 64 bits, and in the lowest whether any were lost. Gives the shift. */
static int shorten(unsigned __int128 *magnitude)
{
    uint64_t high = *magnitude >> 64;
    if (!high)
        return 0;
    int shift = 64 - __builtin_clzll(high);
    *magnitude = *magnitude >> shift | ((uint64_t)*magnitude << (64 - shift) != 0);
    return shift;
}

static float to_float(int negative, unsigned __int128 magnitude)
{
    int shift = shorten(&magnitude);
    return float_round_wide(negative, shift, magnitude);
}

static double to_double(int negative, unsigned __int128 magnitude)
{
    int shift = shorten(&magnitude);
    return __double_round(negative, shift, magnitude);
}

float __floattisf(__int128 value)
{
    return value < 0 ? to_float(1, -(unsigned __int128)value) : to_float(0, value);
}

float __floatuntisf(unsigned __int128 value)
{
    return to_float(0, value);
}

double __floattidf(__int128 value)
{
    return value < 0 ? to_double(1, -(unsigned __int128)value) : to_double(0, value);
}

double __floatuntidf(unsigned __int128 value)
{
    return to_double(0, value);
}
#endif
