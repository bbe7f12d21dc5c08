#include <errno.h>
#include <math.h>

#include "check.h"

#define X(value) HIDDEN(double, value)
/* The expected values are correctly rounded. */
#define NEAR(result, expected) CHECK(fabs((result) - (expected)) <= fabs(expected) * 0x1p-52)

int main(void)
{
    NEAR(exp(X(1.0)), 2.718281828459045);
    NEAR(exp(X(-700.5)), 5.980196118639791e-305);
    NEAR(exp2(X(0.3)), 1.2311444133449163);
    NEAR(expm1(X(1e-05)), 1.0000050000166668e-05);
    NEAR(log(X(0.999)), -0.0010005003335835344);
    NEAR(log(X(1e+300)), 690.7755278982137);
    NEAR(log2(X(10.0)), 3.321928094887362);
    NEAR(log1p(X(-1e-09)), -1.0000000005000001e-09);
    NEAR(pow(X(1.0000001), X(5000000000.0)), 1.4035575382338372e+217);
    NEAR(cbrt(X(5.0)), 1.709975946676697);
    CHECK(sqrt(X(2)) == 0x1.6a09e667f3bcdp0 && sqrtf(X(2)) == 0x1.6a09e6p0F);
    CHECK(pow(X(-3), 5) == -243 && log10(X(1000)) == 3 && powf(X(2), 10) == 1024 && !errno);
    CHECK(exp(X(710)) == HUGE_VAL && errno == ERANGE);
    CHECK(isnan(log(X(-1))) && errno == EDOM);
}
