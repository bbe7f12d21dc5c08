#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "check.h"

static char text[400];

#define PRINTS(expected, ...) \
    CHECK(sprintf(text, __VA_ARGS__) == sizeof expected - 1 && !strcmp(text, expected))

int main(void)
{
    PRINTS("0 -32768 65535 100%", "%d %i %u 100%%", 0, -32767 - 1, 65535U);
    PRINTS("   42|42   |00042|+42| 42", "%5d|%-5d|%05d|%+d|% d", 42, 42, 42, 42, 42);
    PRINTS("  -007||0|010|0xff|0XFF|0", "%06.3d|%.0d|%#.0o|%#o|%#x|%#X|%#x", -7, 0, 0, 8, 255, 255,
           0);
    PRINTS("-1 255 -2147483648", "%hhd %hhu %ld", 255, -1, -2147483647L - 1);
    PRINTS("-9223372036854775808", "%lld", -9223372036854775807LL - 1);
    PRINTS("ffffffffffffffff 4000000000", "%" PRIx64 " %" PRIu32, UINT64_MAX, UINT32_C(4000000000));
    PRINTS("3    |  ab|x|5", "%*d|%4.*s|%c|%zu", -5, 3, 2, "abc", 'x', sizeof "four");
    PRINTS("\xc3\xa9|", "%ls|%.1ls", L"\xe9", L"\xe9");

    PRINTS("0.100000 0 2 2 1.00", "%f %.0f %.0f %.0f %.2f", 0.1, 0.5, 1.5, 2.5, 0.999);
    PRINTS("0.1000000000000000055511151231257827", "%.34f", 0.1);
    PRINTS("1.797693e+308 4.9E-324", "%e %.1E", DBL_MAX, DBL_TRUE_MIN);
    PRINTS("100000 1e+06 0.0001 1e-05 1.00000 0", "%g %g %g %g %#g %g", 1e5, 999999.5, 1e-4, 1e-5,
           1.0, 0.0);
    PRINTS("-0003.14|-0.0| inf|NAN", "%08.2f|%.1f|%04f|%F", -3.14159, -0.0, HUGE_VAL, (double)NAN);
    PRINTS("0x1.8p+1 0x2p+0 0X0P+0", "%a %.0a %A", 3.0, 1.5, 0.0);
    CHECK(sprintf(text, "%.0f", DBL_MAX) == 309 && !strcmp(text + 300, "124858368"));

    int count;
    CHECK(snprintf(text, 4, "abc%ndef", &count) == 6 && count == 3);
    SAME(text, "abc");
    CHECK(snprintf(NULL, 0, "%d", 1234) == 4);
}
