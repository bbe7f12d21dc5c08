#include "system.h"

#ifndef __TILECC_HOST_CALLS__
ptrdiff_t (*__file_read)(int fd, void *buffer, size_t count);
#endif

ptrdiff_t __sys_read(int fd, void *buffer, size_t count)
{
    if (count > PTRDIFF_MAX)
        count = PTRDIFF_MAX;
#ifdef __TILECC_HOST_CALLS__
    return HOST(READ, fd, buffer, count, 0, 0);
#else
    if (__file_read)
        return __file_read(fd, buffer, count);
    return fd == 0 ? __console_read(buffer, count) : -EBADF;
#endif
}
