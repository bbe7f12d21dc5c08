/* Integer types, promotions and constants, on any width of int. */
#include "../library/check.h"
#include <limits.h>
#include <stdint.h>

#define TYPE_IS(value, type) _Static_assert(_Generic(value, type: 1, default: 0), #value)

TYPE_IS((char)1 + (char)1, int);
TYPE_IS(1 + 1u, unsigned);
TYPE_IS(1u << 1L, unsigned);
TYPE_IS(1L + 1LL, long long);
TYPE_IS('a', int);
TYPE_IS(sizeof 1, size_t);
TYPE_IS(1 ? 1 : 1.0f, float);
#if INT_MAX == 32767
TYPE_IS(32768, long);
TYPE_IS(0x8000, unsigned);
TYPE_IS((unsigned short)1 + 1, unsigned);
TYPE_IS(1u + 1L, long);
#else
TYPE_IS((unsigned short)1 + 1, int);
TYPE_IS(0x80000000, unsigned);
#endif
_Static_assert(0b101 == 5 && 017 == 15 && 1'000 == 1000 && '\377' == (char)255, "constants");
_Static_assert(-7 / 2 == -3 && -7 % 2 == -1 && (-1 < 0u) == 0 && -8 >> 1 == -4, "folding");

enum small { NEGATIVE = -2, NEXT, LARGE = 100 };
enum __attribute__((packed)) tiny { ONE = 1, MOST = 255 };
_Static_assert(NEXT == -1 && sizeof(enum tiny) == 1, "enums");

int main(void)
{
    unsigned char byte = HIDDEN(unsigned char, 200);
    signed char small = HIDDEN(signed char, -100);
    CHECK(byte + byte == 400 && (unsigned char)(byte + byte) == 144 && byte >= 100);
    CHECK(small * 2 == -200 && (unsigned char)small == 156 && small >> 2 == -25);
    CHECK((unsigned long)HIDDEN(int, -1) == ULONG_MAX && (long)HIDDEN(uint16_t, 65535) == 65535);
    CHECK(HIDDEN(int, -7) / 2 == -3 && HIDDEN(int, -7) % 4 == -3 && HIDDEN(unsigned, 7) / 2 == 3);
    CHECK(HIDDEN(long long, -1) << 40 == -1099511627776 && HIDDEN(uint64_t, -1) >> 63 == 1);
    CHECK(HIDDEN(int64_t, 3037000499) * 3037000499 == 9223372030926249001);

    byte += 100, small /= 3u;
    CHECK(byte == 44 && small == (signed char)(-100 / 3u));
    int whole = 7;
    whole *= 1.5;
    CHECK(whole == 10 && whole++ == 10 && --whole == 10);

    _Bool flag = HIDDEN(long, 0x10000);
    CHECK(flag == 1 && ++flag == 1 && (flag--, flag == 0) && --flag == 1);
    CHECK((_Bool)HIDDEN(double, 0.5) && !(_Bool)HIDDEN(char *, 0));
#ifdef __SIZEOF_INT128__
    unsigned __int128 wide = (unsigned __int128)HIDDEN(uint64_t, -1) * HIDDEN(uint64_t, -1);
    CHECK((uint64_t)(wide >> 64) == UINT64_MAX - 1 && (uint64_t)wide == 1 && wide / UINT64_MAX == UINT64_MAX);
#endif
}
