#include <stdint.h>

#if __INT_MAX__ == 32767
/* Only the low halves' product needs 32-bit steps. */
int32_t __mulsi3(int32_t a, int32_t b)
{
    uint16_t a_low = a, b_low = b;
    uint16_t high = (uint16_t)((uint32_t)a >> 16) * b_low + (uint16_t)((uint32_t)b >> 16) * a_low;
    uint32_t product = (uint32_t)high << 16, addend = a_low < b_low ? b_low : a_low;
    for (uint16_t bits = a_low < b_low ? a_low : b_low; bits; bits >>= 1, addend += addend)
        if (bits & 1)
            product += addend;
    return product;
}
#else
typedef uint32_t whole;
#include "multiply.h"

int32_t __mulsi3(int32_t a, int32_t b)
{
    return multiply(a, b);
}
#endif
