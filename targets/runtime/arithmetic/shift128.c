#include <stdint.h>

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 whole;
#define BITS 128
#define HALF uint64_t
#include "shift.h"

unsigned __int128 __ashlti3(unsigned __int128 value, int count)
{
    return shift_left(value, count);
}

unsigned __int128 __lshrti3(unsigned __int128 value, int count)
{
    return shift_right(value, count);
}

__int128 __ashrti3(__int128 value, int count)
{
    return value < 0 ? ~__lshrti3(~value, count) : __lshrti3(value, count);
}
#endif
