#include "format.h"
#include "stream.h"

int vdprintf(int fd, const char *restrict format, va_list arguments)
{
    FILE stream = {.__fd = fd, .__line_end = EOF, .__flags = WRITABLE | UNBUFFERED};
    return vfprintf(&stream, format, arguments);
}

int dprintf(int fd, const char *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vdprintf(fd, format, arguments);
    va_end(arguments);
    return result;
}
