/* The trailing zeros are the ones of ~value & (value - 1). */
#include <stdint.h>

int __popcounthi2(uint16_t);
int __popcountsi2(uint32_t);
int __popcountdi2(uint64_t);

int __ctzhi2(uint16_t value)
{
    return __popcounthi2(~value & (value - 1U));
}

int __ctzsi2(uint32_t value)
{
    return __popcountsi2(~value & (value - 1U));
}

int __ctzdi2(uint64_t value)
{
    return __popcountdi2(~value & (value - 1U));
}
