#include <stdint.h>
#include <stdlib.h>

static uint64_t state = 1;

long random(void)
{
    state = state * UINT64_C(6364136223846793005) + 1;
    return state >> 33;
}

void srandom(unsigned seed)
{
    state = seed;
}
