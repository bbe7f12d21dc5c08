#include "system.h"

#ifndef __TILECC_HOST_CALLS__
ptrdiff_t (*__file_write)(int fd, const void *buffer, size_t count);
#endif

ptrdiff_t __sys_write(int fd, const void *buffer, size_t count)
{
    if (count > PTRDIFF_MAX)
        count = PTRDIFF_MAX;
#ifdef __TILECC_HOST_CALLS__
    return HOST(WRITE, fd, buffer, count, 0, 0);
#else
    if (__file_write)
        return __file_write(fd, buffer, count);
    if (fd != 1 && fd != 2)
        return -EBADF;
    __console_write(buffer, count);
    return count;
#endif
}
