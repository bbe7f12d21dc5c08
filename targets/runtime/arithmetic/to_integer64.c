#include <stdint.h>

typedef uint64_t whole;
#include "to_integer.h"

int64_t __fixsfdi(float value)
{
    return from_float(value, 1);
}

uint64_t __fixunssfdi(float value)
{
    return from_float(value, 0);
}

int64_t __fixdfdi(double value)
{
    return from_double(value, 1);
}

uint64_t __fixunsdfdi(double value)
{
    return from_double(value, 0);
}
