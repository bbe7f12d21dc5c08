#include <stdint.h>

#ifdef __SIZEOF_INT128__
unsigned __int128 __ashlti3(unsigned __int128 value, int count)
{
    uint64_t low = value, high = value >> 64;
    if (count & 64)
        return (unsigned __int128)(low << (count & 63)) << 64;
    return (unsigned __int128)(high << count | low >> 1 >> (63 - count)) << 64 | low << count;
}

unsigned __int128 __lshrti3(unsigned __int128 value, int count)
{
    uint64_t low = value, high = value >> 64;
    if (count & 64)
        return high >> (count & 63);
    return (unsigned __int128)(high >> count) << 64 | (low >> count | high << 1 << (63 - count));
}

__int128 __ashrti3(__int128 value, int count)
{
    return value < 0 ? ~__lshrti3(~value, count) : __lshrti3(value, count);
}
#endif
