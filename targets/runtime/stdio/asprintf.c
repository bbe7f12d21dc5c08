#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int vasprintf(char **restrict text, const char *restrict format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    if (length < 0 || !(*text = malloc((size_t)length + 1)))
        return -1;
    return vsprintf(*text, format, arguments);
}

int asprintf(char **restrict text, const char *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vasprintf(text, format, arguments);
    va_end(arguments);
    return result;
}
