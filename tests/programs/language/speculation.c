/* Work that the optimizer moves or turns into arithmetic must keep its meaning. */
#include "../library/check.h"

#define APART static __attribute__((noinline, used))

/* The product of a truth value and a negative number wraps neither way, and is negative. */
APART long toggled(int crc, int flag) { return flag & 1 ? crc ^ -306 : crc; }

/* The division stays behind the first test, although the second was made earlier. */
APART int guarded(int x, int *seen)
{
    int small = x < 9, share = 0;
    *seen = small;
    if (x > 0) {
        int quotient = 100 / x;
        if (small)
            share = quotient;
    }
    return share;
}

/* Nothing is read or divided in a loop that does not run. */
APART int idle(const int *p, int divisor, int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += i & 1 ? *p : 60 / divisor;
    return sum;
}

APART unsigned rotated(unsigned short x) { return (unsigned short)(x << 3 | x >> 13); }

int main(void)
{
    int seen;
    CHECK(toggled(0, 1) == -306 && toggled(5, 2) == 5);
    CHECK(guarded(0, &seen) == 0 && seen && guarded(4, &seen) == 25 && guarded(10, &seen) == 0);
    CHECK(idle(0, 0, 0) == 0 && idle(0, 4, 1) == 15 && idle(&seen, 6, 3) == 20);
    CHECK(rotated(0xa001) == 0xd);
    return 0;
}
