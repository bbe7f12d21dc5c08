/* Operands that both need the same accumulator, and a variable that a loop may leave unset. */
#include "../library/check.h"

unsigned char bytes[8] = {1, 2, 4, 8, 16, 32, 64, 128};
unsigned long words[4] = {0x12345678, 0x9abcdef0, 0x0f1e2d3c, 0x4b5a6978};
long counter;

__attribute__((noinline)) static long last_in_loop(long x)
{
    long last;
    for (; counter < 1; counter++)
        last = counter && x;
    return last;
}

int main(void)
{
    unsigned char *p = HIDDEN(unsigned char *, bytes);
    unsigned long *w = HIDDEN(unsigned long *, words);
    CHECK((((p[0] ^ p[1]) ^ (p[2] ^ p[3])) ^ ((p[4] ^ p[5]) ^ (p[6] ^ p[7]))) == 255);
    CHECK(((((w[0] ^ w[1]) & (w[2] ^ w[3])) | (w[0] >> 3 ^ w[1] << 5)) & 0xffffffff) == 0x55dd54cf);
    counter = HIDDEN(long, -3);
    CHECK(last_in_loop(1) == 0);
    return 0;
}
