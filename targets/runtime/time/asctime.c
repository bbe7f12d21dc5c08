#include <time.h>

#define SIZE 26

char *asctime_r(const struct tm *restrict time, char *restrict text)
{
    return strftime(text, SIZE, "%c\n", time) ? text : NULL;
}

char *asctime(const struct tm *time)
{
    static char text[SIZE];
    return asctime_r(time, text);
}

char *ctime_r(const time_t *when, char *text)
{
    struct tm time;
    return localtime_r(when, &time) ? asctime_r(&time, text) : NULL;
}

char *ctime(const time_t *when)
{
    struct tm *time = localtime(when);
    return time ? asctime(time) : NULL;
}
