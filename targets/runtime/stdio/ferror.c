#include "stream.h"

int feof(FILE *stream)
{
    return (stream->__flags & AT_END) != 0;
}

int ferror(FILE *stream)
{
    return (stream->__flags & FAILED) != 0;
}

void clearerr(FILE *stream)
{
    stream->__flags &= ~(AT_END | FAILED);
}

int fileno(FILE *stream)
{
    return stream->__fd;
}
