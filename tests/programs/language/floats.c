/* Floating and complex arithmetic, and the built-in functions on floats. */
#include "../library/check.h"

static const double third = 1.0 / 3, tiny = 0x1p-1074;
static float _Complex folded = (1.0f + 2.0if) * (3.0f - 1.0if);

static double _Complex square(double _Complex z) { return z * z; }

int main(void)
{
    double zero = HIDDEN(double, 0), nan = zero / zero, infinity = 1 / zero;
    CHECK(HIDDEN(double, 1) / 3 == third && tiny > 0 && HIDDEN(float, 0.1f) != 0.1);
    CHECK((int)HIDDEN(double, -2.9) == -2 && (unsigned long)HIDDEN(float, 3e9f) == 3000000000);
    CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && nan && !-zero);
    CHECK(__builtin_isnan(nan) && __builtin_isinf(infinity) && !__builtin_isfinite(nan));
    CHECK(__builtin_signbit(-zero) && __builtin_isinf_sign(-infinity) == -1 && !__builtin_isnormal(tiny));
    CHECK(__builtin_fpclassify(1, 2, 3, 4, 5, HIDDEN(float, 1e-40f)) == 4 && __builtin_isunordered(1, nan));
    CHECK(__builtin_copysign(HIDDEN(double, 2), -zero) == -2 && __builtin_fabsf(HIDDEN(float, -3)) == 3);

    double _Complex z = HIDDEN(double, 3) + 4.0i;
    CHECK(folded == 5 + 5.0i && square(z) == -7 + 24.0i && ~z == 3 - 4.0i && square(z) / z == z);
    z += 1, z *= 2, __imag__ z -= 1;
    CHECK(__real__ z == 8 && __imag__ z == 7 && (int)z == 8 && z++ == 8 + 7.0i && z == 9 + 7.0i);
    _Complex int gaussian = HIDDEN(int, 7) + 1i;
    CHECK(gaussian * gaussian == 48 + 14i && gaussian / (1 + 1i) == 4 - 3i && !!gaussian);
}
