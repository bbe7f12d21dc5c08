#include <stdlib.h>
#include "../stdio/scan.h"
#include "../stdio/stream.h"
#include "narrow.h"

static int scan_wide(struct source *source, const wchar_t *format, va_list arguments)
{
    char *bytes = __narrow_copy(format);
    source->wide = 1;
    int count = bytes ? __scan(source, bytes, arguments) : EOF;
    free(bytes);
    return count;
}

int vfwscanf(FILE *restrict stream, const wchar_t *restrict format, va_list arguments)
{
    struct source source = {.cursor = &stream->__read, .look = __stream_look, .stream = stream};
    fwide(stream, 1);
    return scan_wide(&source, format, arguments);
}

int vwscanf(const wchar_t *restrict format, va_list arguments)
{
    return vfwscanf(stdin, format, arguments);
}

int vswscanf(const wchar_t *restrict text, const wchar_t *restrict format, va_list arguments)
{
    char *bytes = __narrow_copy(text);
    unsigned char *cursor = (unsigned char *)bytes;
    int count = bytes ? scan_wide(&(struct source){.cursor = &cursor}, format, arguments) : EOF;
    free(bytes);
    return count;
}

int fwscanf(FILE *restrict stream, const wchar_t *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vfwscanf(stream, format, arguments);
    va_end(arguments);
    return result;
}

int wscanf(const wchar_t *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vwscanf(format, arguments);
    va_end(arguments);
    return result;
}

int swscanf(const wchar_t *restrict text, const wchar_t *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vswscanf(text, format, arguments);
    va_end(arguments);
    return result;
}
