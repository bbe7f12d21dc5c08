#include <time.h>

double difftime(time_t end, time_t start)
{
    /* The difference may not fit a time_t, but its magnitude fits 64 bits. */
    if (end < start)
        return -(double)((unsigned long long)start - end);
    return (unsigned long long)end - start;
}
