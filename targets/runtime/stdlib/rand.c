/* Linear congruential generators with the usual multipliers; the result is the state's top half. */
#include <stdint.h>
#include <stdlib.h>

#if RAND_MAX == 32767
static uint32_t state = 1;

int rand(void)
{
    state = state * 1103515245 + 12345;
    return state >> 16 & RAND_MAX;
}
#else
static uint64_t state = 1;

int rand(void)
{
    state = state * UINT64_C(6364136223846793005) + 1;
    return state >> 32 & RAND_MAX;
}
#endif

void srand(unsigned seed)
{
    state = seed;
}
