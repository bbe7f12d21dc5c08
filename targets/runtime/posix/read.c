#include <unistd.h>
#include "../system/system.h"

ssize_t read(int fd, void *buffer, size_t count)
{
    return checked(__sys_read(fd, buffer, count));
}
