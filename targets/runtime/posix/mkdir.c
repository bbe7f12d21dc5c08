#include <sys/stat.h>
#include <unistd.h>
#include "../system/system.h"

int mkdir(const char *path, mode_t mode)
{
    return checked(__sys_mkdir(path, mode));
}

int rmdir(const char *path)
{
    return checked(__sys_unlink(path, 1));
}
