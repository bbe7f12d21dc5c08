#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include "stream.h"

unsigned __stream_mode(const char *mode, int *open_flags)
{
    unsigned flags = WRITABLE;
    if (*mode == 'r') {
        flags = READABLE;
        *open_flags = O_RDONLY;
    } else if (*mode == 'w') {
        *open_flags = O_WRONLY | O_CREAT | O_TRUNC | (strchr(mode, 'x') ? O_EXCL : 0);
    } else if (*mode == 'a') {
        flags |= APPENDING;
        *open_flags = O_WRONLY | O_CREAT | O_APPEND;
    } else {
        errno = EINVAL;
        return 0;
    }
    if (strchr(mode, '+')) {
        flags |= READABLE | WRITABLE;
        *open_flags = (*open_flags & ~O_ACCMODE) | O_RDWR;
    }
    return flags | MAYBE_TERMINAL;
}

FILE *fdopen(int fd, const char *mode)
{
    int open_flags;
    unsigned flags = __stream_mode(mode, &open_flags);
    FILE *stream = flags ? malloc(sizeof *stream + PUSHBACK + BUFSIZ) : NULL;
    if (!stream)
        return NULL;
    use_buffers();
    if (flags == (WRITABLE | APPENDING | MAYBE_TERMINAL))
        __sys_seek(fd, 0, SEEK_END);
    *stream = (FILE){
        .__buffer = (unsigned char *)(stream + 1) + PUSHBACK,
        .__size = BUFSIZ,
        .__fd = fd,
        .__line_end = EOF,
        .__flags = flags | ALLOCATED,
        .__next = __streams,
    };
    return __streams = stream;
}
