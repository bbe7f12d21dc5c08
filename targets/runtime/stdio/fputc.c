#include "stream.h"

static int put_slowly(unsigned char byte, FILE *stream)
{
    return __stream_write(stream, &byte, 1) ? byte : EOF;
}

int fputc(int c, FILE *stream)
{
    unsigned char byte = c;
    if (BUFFERS_IN_USE && stream->__write != stream->__write_end && byte != stream->__line_end)
        return *stream->__write++ = byte;
#ifndef __TILECC_HOST_CALLS__
    if (stream == stdout && !__stdout_writer)
        return putchar(byte);
#endif
    return put_slowly(byte, stream);
}

int putc(int c, FILE *stream)
{
    return fputc(c, stream);
}
