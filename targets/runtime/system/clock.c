#include <time.h>
#include "system.h"

int __sys_clock(int clock, struct timespec *time)
{
#ifdef __TILECC_HOST_CALLS__
    struct __host_time now = {0, 0};
    int error = HOST(CLOCK_GETTIME, clock, &now, 0, 0, 0);
    time->tv_sec = now.seconds;
    time->tv_nsec = now.nanoseconds;
    return error;
#else
    (void)clock, (void)time;
    return -ENOSYS;
#endif
}
