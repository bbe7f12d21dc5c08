#include <tgmath.h>

#include "check.h"

#define NEAR(a, b) CHECK(fabs((a) - (b)) < 1e-14)

int main(void)
{
    double complex z = HIDDEN(double, 3) + 4 * I;
    CHECK(z * z == -7 + 24 * I && (z * z) / z == z && fabs(z) == 5 && sqrt(z) == 2 + I);
    CHECK((z * 1e300) / (z * 1e300) == 1 && isinf(creal(z / (z - z))));
    NEAR(exp(log(z)), z);
    CHECK(sizeof sqrt(1.0F) == sizeof(float) && sizeof pow(1.0F, 2) == sizeof(double));
}
