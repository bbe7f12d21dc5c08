/* Numbers made of bytes, neighbouring stores, and quotients beside remainders: what the optimizer joins. */
#include "../library/check.h"
#include <stdint.h>

#define APART static __attribute__((noinline, used))

APART uint32_t little(const uint8_t *p) { return p[0] | (uint32_t)p[1] << 8 | (uint32_t)p[2] << 16 | (uint32_t)p[3] << 24; }
APART uint32_t big(const uint8_t *p) { return ((uint32_t)p[0] << 24) + ((uint32_t)p[1] << 16) + ((uint32_t)p[2] << 8) + p[3]; }
APART unsigned twice(const uint8_t *p) { return p[0] | (unsigned)p[0] << 8; }
APART unsigned gapped(const uint8_t *p) { return p[0] | (unsigned)p[2] << 8; }
APART uint32_t cut(const uint8_t *p) { return (uint16_t)(p[0] | (unsigned)p[1] << 8) ^ (uint32_t)(uint8_t)(p[2] << 4) << 16; }

APART unsigned overwritten(uint8_t *p, uint8_t *q)
{
    unsigned low = p[0];
    *q = 9;
    return low | (unsigned)p[1] << 8;
}

APART int fill(uint8_t *p, const uint8_t *q)
{
    p[1] = 1, p[0] = 2, p[2] = 3, p[3] = 4, p[4] = 5;
    int seen = *q;
    p[5] = 6, p[7] = 7;
    return seen;
}

APART long both(long x, long y) { return x % y * 1000 + x / y; }

int main(void)
{
    uint8_t bytes[9] = {0, 0x81, 0x92, 0xa3, 0xb4};
    CHECK(little(bytes + 1) == 0xb4a39281 && big(bytes + 1) == 0x8192a3b4);
    CHECK(twice(bytes + 1) == 0x8181 && gapped(bytes + 1) == 0xa381 && cut(bytes + 1) == 0x309281);
    CHECK(overwritten(bytes + 1, bytes + 1) == 0x9281);
    CHECK(fill(bytes + 1, bytes + 5) == 5 && !memcmp(bytes, "\0\2\1\3\4\5\6\0\7", 9));
    CHECK(both(-47, 10) == -7004 && both(47, -10) == 6996);
    return 0;
}
