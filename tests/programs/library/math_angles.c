#include <errno.h>
#include <math.h>

#include "check.h"

#define X(value) HIDDEN(double, value)
/* The expected values are correctly rounded. */
#define NEAR(result, expected) CHECK(fabs((result) - (expected)) <= fabs(expected) * 0x1p-52)

int main(void)
{
    NEAR(sin(X(1.0)), 0.8414709848078965);
    NEAR(sin(X(1e+22)), -0.8522008497671888);
    NEAR(cos(X(1.5707963267948966)), 6.123233995736766e-17);
    NEAR(tan(X(-2.0)), 2.185039863261519);
    NEAR(atan(X(0.7)), 0.6107259643892086);
    NEAR(atan2(X(-1.0), X(-3.0)), -2.819842099193151);
    NEAR(asin(X(0.99)), 1.4292568534704693);
    NEAR(acos(X(-0.3)), 1.8754889808102941);
    CHECK(cos(X(0)) == 1 && signbit(sin(X(-0.0))) && fabsf(sinf(X(1)) - 0.84147098F) < 1e-7F);
    CHECK(isnan(asin(X(2))) && errno == EDOM);
}
