#include "stream.h"

int fgetc(FILE *stream)
{
    if (stream->__read == stream->__read_end && __stream_look(stream) == EOF)
        return EOF;
    return *stream->__read++;
}

int getc(FILE *stream)
{
    return fgetc(stream);
}
