#include <stdint.h>
#include <stdlib.h>

static uint64_t state;

static uint64_t step(void)
{
    return state = (state * UINT64_C(0x5deece66d) + 11) & UINT64_C(0xffffffffffff);
}

void srand48(long seed)
{
    state = (uint64_t)(uint32_t)seed << 16 | 0x330e;
}

double drand48(void)
{
    return step() * 0x1p-48;
}

long lrand48(void)
{
    return step() >> 17;
}

long mrand48(void)
{
    return (int32_t)(step() >> 16);
}
