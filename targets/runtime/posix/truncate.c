#include <fcntl.h>
#include <unistd.h>
#include "../system/system.h"

int ftruncate(int fd, off_t size)
{
    return checked(__sys_truncate(fd, size));
}

int truncate(const char *path, off_t size)
{
    int fd = checked(__sys_open(path, O_WRONLY, 0));
    if (fd < 0)
        return -1;
    int result = ftruncate(fd, size);
    __sys_close(fd);
    return result;
}
