#include <stdint.h>

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 whole;
#define HALF uint64_t
#include "multiply.h"

__int128 __multi3(__int128 a, __int128 b)
{
    return multiply(a, b);
}
#endif
