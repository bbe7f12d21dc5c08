/* What the code generator calls where a machine lacks an instruction. */
#include <float.h>
#include <stdint.h>

#include "check.h"

/* The compiler folds the right side in its own arithmetic. */
#define AGREES(type, a, op, b) CHECK((HIDDEN(type, a) op HIDDEN(type, b)) == ((type)(a)op(type)(b)))
#define FOUR(type, a, b) \
    (AGREES(type, a, +, b), AGREES(type, a, -, b), AGREES(type, a, *, b), AGREES(type, a, /, b))
#define CONVERTS(from, value, to) CHECK((to)HIDDEN(from, value) == (to)(from)(value))

int main(void)
{
    FOUR(int32_t, -123456, 789);
    FOUR(uint32_t, 0xfedcba98, 0x12345);
    FOUR(int64_t, -123456789012, 98765);
    FOUR(uint64_t, 0xfedcba9876543210, 0x123456789);
    AGREES(int64_t, -123456789012, %, 1000);
    AGREES(int64_t, -123456789012, >>, 35);
    AGREES(uint32_t, 0x87654321, <<, 13);
    CHECK(__builtin_clzll(HIDDEN(uint64_t, 0x300000000)) == 30);
    CHECK(__builtin_popcountll(HIDDEN(uint64_t, 0xf0f0f0f0f)) == 20);

    FOUR(float, 1.1, -3.7);
    FOUR(float, 1, 0x1.000002p0);
    FOUR(float, FLT_MIN, 3);
    FOUR(float, 0x1p24, 1);
    FOUR(double, 1.1, -3.7);
    FOUR(double, 1, 0x1.0000000000001p0);
    FOUR(double, DBL_MIN, 3);
    FOUR(double, 1e300, 7e-5);
    AGREES(double, -0.0, <, 0.0);
    AGREES(double, -2, <=, -1);
    AGREES(float, -0.0, ==, 0.0);
    double nan = HIDDEN(double, 0) / HIDDEN(double, 0);
    CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && HIDDEN(double, DBL_MAX) * 2 > DBL_MAX);

    CONVERTS(int32_t, -16777219, float);
    CONVERTS(uint64_t, 0xfffffffffffffbff, double);
    CONVERTS(double, -2147483648.5, int32_t);
    CONVERTS(float, 1e19, uint64_t);
    CONVERTS(double, 1e-40, float);
    CONVERTS(float, 1e-40, double);
}
