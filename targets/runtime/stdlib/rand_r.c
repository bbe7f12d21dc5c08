#include <stdint.h>
#include <stdlib.h>

int rand_r(unsigned *seed)
{
    *seed = *seed * (unsigned)1103515245 + 12345;
    /* The low bits of the state repeat quickly, so mix in the high ones. */
    return (*seed ^ *seed >> sizeof(unsigned) * 4) & RAND_MAX;
}
