#include <errno.h>
#include <math.h>

#include "check.h"

#define X(value) HIDDEN(double, value)
/* The expected values are correctly rounded. */
#define NEAR(result, expected) CHECK(fabs((result) - (expected)) <= fabs(expected) * 0x1p-52)

int main(void)
{
    NEAR(hypot(X(3e+300), X(4e+300)), 5e+300);
    CHECK(floor(X(-1.5)) == -2 && ceil(X(1.25)) == 2 && signbit(ceil(X(-0.5))));
    CHECK(rint(X(2.5)) == 2 && round(X(2.5)) == 3 && lroundf(X(-0.5)) == -1);
    CHECK(fmod(X(1e22), 7) == 4 && remainder(X(7), 2) == -1);
    CHECK(fma(X(1 + 0x1p-52), 1 - 0x1p-52, -1) == -0x1p-104);
    int power;
    CHECK(frexp(X(0x3p-1074), &power) == 0.75 && power == -1072 && ldexp(X(3), -1075) == 0x1p-1073);
    CHECK(nextafter(X(1), 0) == 1 - 0x1p-53 && fpclassify(X(0x1p-1074)) == FP_SUBNORMAL);
}
