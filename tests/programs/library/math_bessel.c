#include <math.h>

#include "check.h"

#define NEAR(result, expected) CHECK(fabs((result) - (expected)) < 2e-15)

int main(void)
{
    NEAR(j0(2.5), -0.048383776468198);
    NEAR(j1(-40), -0.126038318037585);
    NEAR(yn(2, 3), -0.16040039348492374);
}
