#include <stdio.h>
#include <string.h>
#include "format.h"

struct string_output {
    struct output out;
    char *at;
    size_t room;
};

static void to_string(struct output *out, const char *text, size_t count)
{
    struct string_output *to = (struct string_output *)out;
    if (count > to->room)
        count = to->room;
    memcpy(to->at, text, count);
    to->at += count;
    to->room -= count;
}

int vsnprintf(char *restrict text, size_t size, const char *restrict format, va_list arguments)
{
    struct string_output to = {{to_string, 0, 0}, text, size ? size - 1 : 0};
    int count = __format(&to.out, format, arguments);
    if (size)
        *to.at = 0;
    return count;
}

int vsprintf(char *restrict text, const char *restrict format, va_list arguments)
{
    return vsnprintf(text, SIZE_MAX, format, arguments);
}

int snprintf(char *restrict text, size_t size, const char *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return result;
}

int sprintf(char *restrict text, const char *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vsprintf(text, format, arguments);
    va_end(arguments);
    return result;
}
