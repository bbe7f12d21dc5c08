#include <limits.h>
#include "system.h"

#ifndef __TILECC_HOST_CALLS__
long (*__file_seek)(int fd, long offset, int whence);
#endif

long __sys_seek(int fd, long offset, int whence)
{
#ifdef __TILECC_HOST_CALLS__
    int64_t position;
    int error = HOST(LLSEEK, fd, HIGH_WORD(offset), offset, &position, whence);
    return error ? error : position > LONG_MAX ? -EOVERFLOW : (long)position;
#else
    if (__file_seek)
        return __file_seek(fd, offset, whence);
    return (unsigned)fd < 3 ? -ESPIPE : -EBADF;
#endif
}
