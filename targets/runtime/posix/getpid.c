#include <unistd.h>

/* A program sees no process but itself. */
pid_t getpid(void)
{
    return 1;
}
