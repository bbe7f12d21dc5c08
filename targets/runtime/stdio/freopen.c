#include <stdlib.h>
#include "stream.h"

/* The stream keeps its descriptor's number, so reopening stdout redirects descriptor 1. */
static int reopen(const char *path, int open_flags, FILE *stream)
{
    if (stream->__size < BUFSIZ && stream != stderr) {
        unsigned char *buffer = malloc(PUSHBACK + BUFSIZ);
        if (!buffer)
            return -1;
        stream->__buffer = buffer + PUSHBACK;
        stream->__size = BUFSIZ;
    }
    int fd = checked(__sys_open(path, open_flags, 0666));
    if (fd < 0 || fd == stream->__fd)
        return fd;
    int result = checked(__sys_dup_to(fd, stream->__fd));
    __sys_close(fd);
    return result;
}

FILE *freopen(const char *restrict path, const char *restrict mode, FILE *restrict stream)
{
    int open_flags;
    unsigned flags = __stream_mode(mode, &open_flags);
    use_buffers();
    fflush(stream);
    if (!flags || (path && reopen(path, open_flags, stream) < 0)) {
        fclose(stream);
        return NULL;
    }
    if (path) {
        stream->__read = stream->__read_end = NULL;
        stream->__line_end = EOF;
    }
    if (!stream->__size)
        flags = (flags & ~READABLE) | UNBUFFERED;
    stream->__flags = flags | (stream->__flags & ALLOCATED);
    return stream;
}
