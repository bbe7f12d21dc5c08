#include "system.h"

#ifndef __TILECC_HOST_CALLS__
int (*__file_is_terminal)(int fd);
#endif

int __sys_is_terminal(int fd)
{
#ifdef __TILECC_HOST_CALLS__
    uint32_t settings[16];
    return HOST(IOCTL, fd, 0x5401, settings, 0, 0) == 0;
#else
    return __file_is_terminal ? __file_is_terminal(fd) : (unsigned)fd < 3;
#endif
}
