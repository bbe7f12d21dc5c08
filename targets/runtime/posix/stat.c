#include <sys/stat.h>
#include "../system/system.h"

int stat(const char *restrict path, struct stat *restrict status)
{
    return checked(__sys_stat(path, status));
}

int lstat(const char *restrict path, struct stat *restrict status)
{
    return checked(__sys_lstat(path, status));
}

int fstat(int fd, struct stat *status)
{
    return checked(__sys_fstat(fd, status));
}
