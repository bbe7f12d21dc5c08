#include <errno.h>
#include <math.h>

#include "check.h"

#define X(value) HIDDEN(double, value)
/* The expected values are correctly rounded. */
#define NEAR(result, expected) CHECK(fabs((result) - (expected)) <= fabs(expected) * 0x1p-52)

int main(void)
{
    NEAR(sinh(X(0.01)), 0.010000166667500003);
    NEAR(tanh(X(2.0)), 0.9640275800758169);
    NEAR(acosh(X(1.5)), 0.9624236501192069);
    NEAR(erf(X(0.5)), 0.5204998778130465);
    NEAR(erfc(X(5.0)), 1.537459794428035e-12);
    NEAR(tgamma(X(-2.5)), -0.9453087204829419);
    NEAR(lgamma(X(100.0)), 359.1342053695754);
    CHECK(tgamma(X(11)) == 3628800 && lgamma(X(1)) == 0 && !signbit(lgamma(X(1))));
    NEAR(lgamma(X(-0x1p-1000)), 693.1471805599453);
}
