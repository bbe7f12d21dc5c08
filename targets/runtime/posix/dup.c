#include <unistd.h>
#include "../system/system.h"

int dup(int fd)
{
    return checked(__sys_dup(fd));
}

int dup2(int fd, int target)
{
    if (fd == target)
        return __sys_seek(fd, 0, SEEK_CUR) == -EBADF ? checked(-EBADF) : fd;
    return checked(__sys_dup_to(fd, target));
}
