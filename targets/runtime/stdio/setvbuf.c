#include "stream.h"

/* A stream keeps its own buffer, as the standard allows; one that has none stays unbuffered. */
int setvbuf(FILE *restrict stream, char *restrict buffer, int mode, size_t size)
{
    (void)buffer, (void)size;
    if ((unsigned)mode > _IONBF || __stream_drain(stream))
        return -1;
    stream->__flags &= ~(UNBUFFERED | MAYBE_TERMINAL);
    if (mode == _IONBF || !stream->__size)
        stream->__flags |= UNBUFFERED;
    stream->__line_end = mode == _IOLBF ? '\n' : EOF;
    return 0;
}

void setbuf(FILE *restrict stream, char *restrict buffer)
{
    setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}
