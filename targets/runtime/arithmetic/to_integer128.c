#include <stdint.h>

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 whole;
#include "to_integer.h"

__int128 __fixsfti(float value)
{
    return from_float(value, 1);
}

unsigned __int128 __fixunssfti(float value)
{
    return from_float(value, 0);
}

__int128 __fixdfti(double value)
{
    return from_double(value, 1);
}

unsigned __int128 __fixunsdfti(double value)
{
    return from_double(value, 0);
}
#endif
