#include "stream.h"

FILE *fopen(const char *restrict path, const char *restrict mode)
{
    int open_flags, fd;
    if (!__stream_mode(mode, &open_flags) || (fd = checked(__sys_open(path, open_flags, 0666))) < 0)
        return NULL;
    FILE *stream = fdopen(fd, mode);
    if (!stream)
        __sys_close(fd);
    return stream;
}
