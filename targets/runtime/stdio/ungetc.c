#include "stream.h"

int ungetc(int c, FILE *stream)
{
    if (c == EOF || !__stream_start_reading(stream) ||
        stream->__read == stream->__buffer - PUSHBACK)
        return EOF;
    stream->__flags &= ~AT_END;
    return *--stream->__read = c;
}
