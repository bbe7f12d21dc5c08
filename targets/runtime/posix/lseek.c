#include <unistd.h>
#include "../system/system.h"

off_t lseek(int fd, off_t offset, int whence)
{
    return checked(__sys_seek(fd, offset, whence));
}
