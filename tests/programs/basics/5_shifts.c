/* Every variable count, at every width, agrees with shifting one bit at a time. */
#include <stdint.h>

static volatile int zero;

#define CHECK(unsigned_type, signed_type, pattern)                                                \
    do {                                                                                          \
        unsigned_type start = (pattern) + zero, left = start, right = start;                      \
        signed_type with_sign = start;                                                            \
        for (int count = zero; count < 8 * (int)sizeof start; count++) {                          \
            if ((unsigned_type)(start << count) != left || start >> count != right ||             \
                (signed_type)start >> count != with_sign)                                         \
                return sizeof start;                                                              \
            left <<= 1, right >>= 1, with_sign >>= 1;                                             \
        }                                                                                         \
    } while (0)

int main(void)
{
    CHECK(uint16_t, int16_t, 0x9c35u);
    CHECK(uint32_t, int32_t, 0x9c35e1a7u);
    CHECK(uint64_t, int64_t, 0x9c35e1a7d2486fb1u);
#ifdef __SIZEOF_INT128__
    CHECK(unsigned __int128, __int128, (unsigned __int128)0x9c35e1a7d2486fb1u << 64 | 0xb70f3a5cu);
#endif
    return 0;
}
