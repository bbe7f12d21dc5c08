/* The Gregorian calendar. Local time is UTC. */
#include <errno.h>
#include <limits.h>
#include <time.h>

#define DAY 86400L

static time_t floor_divide(time_t a, long b)
{
    return a / b - (a % b < 0);
}

/* Days from 1970 to the first of a month, which counts from 0. */
static time_t days_before(time_t year, int month)
{
    /* In a year that starts in March the leap day is last, and five months take 153 days. */
    if (month < 2)
        year--;
    return year * 365 + floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400) +
           ((month + 10) % 12 * 153 + 2) / 5 - 719468;
}

struct tm *gmtime_r(const time_t *restrict when, struct tm *restrict result)
{
    time_t days = floor_divide(*when, DAY);
    long seconds = (*when % DAY + DAY) % DAY;
    time_t year = 1971 + floor_divide(days * 400, 146097);
    while (days_before(year, 0) > days)
        year--;
    if (year - 1900 > INT_MAX || year - 1900 < INT_MIN) {
        errno = EOVERFLOW;
        return NULL;
    }
    int day_of_year = days - days_before(year, 0), month = day_of_year / 32;
    if (month < 11 && days_before(year, month + 1) <= days)
        month++;
    *result = (struct tm){
        .tm_sec = seconds % 60,
        .tm_min = seconds / 60 % 60,
        .tm_hour = seconds / 3600,
        .tm_mday = days - days_before(year, month) + 1,
        .tm_mon = month,
        .tm_year = year - 1900,
        .tm_wday = (days % 7 + 11) % 7,
        .tm_yday = day_of_year,
    };
    return result;
}

time_t timegm(struct tm *time)
{
    time_t year = (time_t)time->tm_year + 1900 + floor_divide(time->tm_mon, 12);
    long long days = days_before(year, (time->tm_mon % 12 + 12) % 12) + time->tm_mday - 1;
    long long seconds = ((days * 24 + time->tm_hour) * 60 + time->tm_min) * 60 + time->tm_sec;
    time_t when = seconds;
    if (when == seconds && gmtime_r(&when, time))
        return when;
    errno = EOVERFLOW;
    return -1;
}

time_t mktime(struct tm *time)
{
    return timegm(time);
}

struct tm *gmtime(const time_t *when)
{
    static struct tm result;
    return gmtime_r(when, &result);
}

struct tm *localtime_r(const time_t *restrict when, struct tm *restrict result)
{
    return gmtime_r(when, result);
}

struct tm *localtime(const time_t *when)
{
    return gmtime(when);
}

/* There is no zone to load. */
void tzset(void)
{
}
