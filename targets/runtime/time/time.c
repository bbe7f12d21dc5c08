/* With no host there is no clock, and each of these fails. */
#include <sys/time.h>
#include <time.h>
#include "../system/system.h"

int clock_gettime(clockid_t clock, struct timespec *now)
{
    return checked(__sys_clock(clock, now));
}

time_t time(time_t *copy)
{
    struct timespec now;
    time_t seconds = __sys_clock(CLOCK_REALTIME, &now) ? -1 : now.tv_sec;
    if (copy)
        *copy = seconds;
    return seconds;
}

clock_t clock(void)
{
    struct timespec used;
    if (__sys_clock(CLOCK_PROCESS_CPUTIME_ID, &used))
        return -1;
    return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (1000000000 / CLOCKS_PER_SEC);
}

int timespec_get(struct timespec *now, int base)
{
    return base == TIME_UTC && !__sys_clock(CLOCK_REALTIME, now) ? base : 0;
}

int gettimeofday(struct timeval *restrict result, void *restrict zone)
{
    struct timespec now = {0, 0};
    int status = clock_gettime(CLOCK_REALTIME, &now);
    if (result)
        *result = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    if (zone)
        *(struct timezone *)zone = (struct timezone){0, 0};
    return status;
}
