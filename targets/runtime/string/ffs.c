#include <strings.h>

int ffs(int bits)
{
    return bits ? __builtin_ctz(bits) + 1 : 0;
}
