#include <stdint.h>

typedef uint64_t whole;
#define HALF uint32_t
#include "multiply.h"

int64_t __muldi3(int64_t a, int64_t b)
{
    return multiply(a, b);
}
