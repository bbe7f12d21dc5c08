#include "stream.h"

int fseek(FILE *stream, long offset, int whence)
{
    if (whence == SEEK_CUR)
        offset -= stream->__read_end - stream->__read;
    if (__stream_drain(stream) || checked(__sys_seek(stream->__fd, offset, whence)) < 0)
        return -1;
    stream->__read = stream->__read_end = NULL;
    stream->__flags &= ~AT_END;
    return 0;
}

long ftell(FILE *stream)
{
    int whence = stream->__write && stream->__flags & APPENDING ? SEEK_END : SEEK_CUR;
    long position = checked(__sys_seek(stream->__fd, 0, whence));
    if (position < 0)
        return -1;
    if (stream->__write)
        return position + (stream->__write - stream->__buffer);
    return position - (stream->__read_end - stream->__read);
}

int fseeko(FILE *stream, off_t offset, int whence)
{
    return fseek(stream, offset, whence);
}

off_t ftello(FILE *stream)
{
    return ftell(stream);
}

int fgetpos(FILE *restrict stream, fpos_t *restrict position)
{
    return (*position = ftell(stream)) < 0 ? -1 : 0;
}

int fsetpos(FILE *stream, const fpos_t *position)
{
    return fseek(stream, *position, SEEK_SET);
}

void rewind(FILE *stream)
{
    fseek(stream, 0, SEEK_SET);
    stream->__flags &= ~FAILED;
}
