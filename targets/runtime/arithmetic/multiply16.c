#include <stdint.h>

typedef uint16_t whole;
#include "multiply.h"

int16_t __mulhi3(int16_t a, int16_t b)
{
    return multiply(a, b);
}
