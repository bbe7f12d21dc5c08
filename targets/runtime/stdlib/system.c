#include <errno.h>
#include <stdlib.h>

/* There is no command processor. */
int system(const char *command)
{
    if (!command)
        return 0;
    errno = ENOSYS;
    return -1;
}
