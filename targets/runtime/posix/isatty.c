#include <unistd.h>
#include "../system/system.h"

int isatty(int fd)
{
    if (__sys_is_terminal(fd))
        return 1;
    errno = ENOTTY;
    return 0;
}
