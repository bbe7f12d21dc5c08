#include <stdint.h>

typedef uint32_t whole;
#include "to_integer.h"

int32_t __fixsfsi(float value)
{
    return from_float(value, 1);
}

uint32_t __fixunssfsi(float value)
{
    return from_float(value, 0);
}

int32_t __fixdfsi(double value)
{
    return from_double(value, 1);
}

uint32_t __fixunsdfsi(double value)
{
    return from_double(value, 0);
}
