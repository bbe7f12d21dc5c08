#include <time.h>
#include <unistd.h>
#include "../system/system.h"

/* Waits by watching the clock, so it fails at once where there is none. */
int nanosleep(const struct timespec *duration, struct timespec *left)
{
    struct timespec end, now;
    (void)left;
    if ((unsigned long)duration->tv_nsec >= 1000000000)
        return checked(-EINVAL);
    if (clock_gettime(CLOCK_MONOTONIC, &end))
        return -1;
    end.tv_nsec += duration->tv_nsec;
    end.tv_sec += duration->tv_sec + end.tv_nsec / 1000000000;
    end.tv_nsec %= 1000000000;
    while (!clock_gettime(CLOCK_MONOTONIC, &now) &&
           (now.tv_sec == end.tv_sec ? now.tv_nsec < end.tv_nsec : now.tv_sec < end.tv_sec))
        continue;
    return 0;
}

int usleep(useconds_t microseconds)
{
    return nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000},
                     NULL);
}

unsigned sleep(unsigned seconds)
{
    nanosleep(&(struct timespec){seconds, 0}, NULL);
    return 0;
}
