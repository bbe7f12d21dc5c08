#include <stdint.h>

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 whole;
#define HALF uint64_t
#include "divide.h"

unsigned __int128 __udivti3(unsigned __int128 a, unsigned __int128 b)
{
    return divide(a, b, 0);
}

unsigned __int128 __umodti3(unsigned __int128 a, unsigned __int128 b)
{
    return divide(a, b, 1);
}

__int128 __divti3(__int128 a, __int128 b)
{
    return divide_signed(a, b, 0);
}

__int128 __modti3(__int128 a, __int128 b)
{
    return divide_signed(a, b, 1);
}
#endif
