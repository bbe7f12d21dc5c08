#include <time.h>

#include "check.h"

int main(void)
{
    char text[48];
    SAME(ctime(&(time_t){951782400}), "Tue Feb 29 00:00:00 2000\n");
    SAME(ctime(&(time_t){-1}), "Wed Dec 31 23:59:59 1969\n");
    struct tm time = {.tm_year = 120, .tm_mon = 11, .tm_mday = 33, .tm_hour = 13, .tm_min = -1};
    CHECK(mktime(&time) == 1609592340 && time.tm_wday == 6 && time.tm_yday == 1);
    CHECK(strftime(text, sizeof text, "%F %r %G-W%V %j %B%%", &time) == 44);
    SAME(text, "2021-01-02 12:59:00 PM 2020-W53 002 January%");
    CHECK(strftime(text, 4, "%Y", &time) == 0);
}
