#include <unistd.h>
#include "../system/system.h"

ssize_t write(int fd, const void *buffer, size_t count)
{
    return checked(__sys_write(fd, buffer, count));
}
