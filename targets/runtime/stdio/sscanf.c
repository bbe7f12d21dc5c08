#include "scan.h"

int vsscanf(const char *restrict text, const char *restrict format, va_list arguments)
{
    unsigned char *cursor = (unsigned char *)text;
    struct source source = {.cursor = &cursor};
    return __scan(&source, format, arguments);
}

int sscanf(const char *restrict text, const char *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vsscanf(text, format, arguments);
    va_end(arguments);
    return result;
}
