/* Built-in functions on integers and on memory. */
#include "../library/check.h"
#include <limits.h>
#include <stdint.h>

_Static_assert(__builtin_clzll(1) == 63 && __builtin_constant_p(1 + 2) && __builtin_strlen("abc") == 3, "folded");
_Static_assert(__builtin_choose_expr(__builtin_types_compatible_p(const int, int), 1, 0.5) == 1, "types");

int main(void)
{
    CHECK(__builtin_ctz(HIDDEN(int, 40)) == 3 && __builtin_popcountl(HIDDEN(long, 0x70007)) == 6);
    CHECK(__builtin_ffs(HIDDEN(int, 0)) == 0 && __builtin_ffs(HIDDEN(int, 8)) == 4 && __builtin_parity(HIDDEN(int, 7)));
    CHECK(__builtin_clrsbll(HIDDEN(long long, -2)) == 62 && __builtin_bswap32(HIDDEN(uint32_t, 0x01020304)) == 0x04030201);
    CHECK(__builtin_expect(HIDDEN(int, 5), 0) == 5 && !__builtin_constant_p(HIDDEN(int, 1)));

    /* Every pair of edge values, against arithmetic that is wide enough. */
    static const int edges[] = {-128, -127, -12, -1, 0, 1, 11, 127};
    for (int i = 0; i < 64; i++) {
        int8_t a = edges[i / 8], result;
        uint8_t b = edges[i % 8], positive;
        CHECK(__builtin_add_overflow(a, b, &result) == (a + b != (int8_t)(a + b)) && result == (int8_t)(a + b));
        CHECK(__builtin_sub_overflow(a, b, &positive) == (a - b < 0));
        CHECK(__builtin_mul_overflow(a, b, &result) == (a * b != (int8_t)(a * b)));
    }
    long long product;
    unsigned long long large;
    CHECK(!__builtin_mul_overflow(HIDDEN(long long, LLONG_MIN / 2), 2, &product) && product == LLONG_MIN);
    CHECK(__builtin_mul_overflow(product, -1, &product) && !__builtin_mul_overflow(product, -1, &large));
    CHECK(__builtin_uaddll_overflow(large, large, &large) && __builtin_sub_overflow_p(HIDDEN(int, INT_MIN), 1, 0));

    _Atomic int counter = 5;
    int plain = 1, expected = 2;
    CHECK((counter += 2) == 7 && __atomic_fetch_add(&plain, 2, __ATOMIC_SEQ_CST) == 1 && __sync_nand_and_fetch(&plain, 1) == -2);
    CHECK(!__atomic_compare_exchange_n(&plain, &expected, 9, 0, 0, 0) && expected == -2);
    CHECK(__sync_bool_compare_and_swap(&plain, -2, 9) && __atomic_exchange_n(&plain, 0, 0) == 9);

    void *words[5];
    volatile int jumps = 0;
    if (!__builtin_setjmp(words))
        jumps++, __builtin_longjmp(words, 1);
    CHECK(jumps == 1);
}
