#include <stdlib.h>
#include "stream.h"

int fclose(FILE *stream)
{
    int result = fflush(stream);
    /* Closing the bare console is not worth a file system. */
    if (BUFFERS_IN_USE && checked(__sys_close(stream->__fd)) < 0)
        result = EOF;
    if (BUFFERS_IN_USE && stream->__flags & ALLOCATED) {
        FILE **link = &__streams;
        while (*link != stream)
            link = &(*link)->__next;
        *link = stream->__next;
        free(stream);
    } else {
        stream->__flags = 0;
        stream->__read = stream->__read_end = NULL;
    }
    return result;
}
