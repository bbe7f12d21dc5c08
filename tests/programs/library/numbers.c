#include <errno.h>
#include <float.h>
#include <limits.h>
#include <math.h>

#include "check.h"

int main(void)
{
    char *end;
    CHECK(atoi(" -123x") == -123 && atol("70000") == 70000);
    CHECK(strtol("0x", &end, 0) == 0 && *end == 'x');
    CHECK(strtol("zz", NULL, 36) == 1295 && strtoul("-1", NULL, 10) == ULONG_MAX && !errno);
    CHECK(strtoll("-9223372036854775808", NULL, 10) == LLONG_MIN && !errno);
    CHECK(strtoll("9223372036854775808", &end, 10) == LLONG_MAX && errno == ERANGE && !*end);

    errno = 0;
    CHECK(strtod("0.1", NULL) == 0.1 && strtof("0.1", NULL) == 0.1F);
    CHECK(strtod("1.7976931348623157e308", NULL) == DBL_MAX);
    CHECK(strtod("9007199254740993", NULL) == 0x1p53);
    CHECK(strtod("9007199254740993.00000000000000000001", NULL) == 0x1p53 + 2);
    CHECK(strtod("0x1.8p1e", &end) == 3 && *end == 'e');
    CHECK(strtod("1e+", &end) == 1 && *end == 'e');
    CHECK(strtod("-infinit", &end) == -HUGE_VAL && *end == 'i' && !errno);
    CHECK(isnan(strtod("nan(1)", &end)) && !*end);
    CHECK(strtod("2.4703282292062328e-324", NULL) == DBL_TRUE_MIN);
    CHECK(strtod("2.4703282292062327e-324", NULL) == 0 && errno == ERANGE);
    CHECK(strtof("3.5e38", NULL) == HUGE_VALF);
}
