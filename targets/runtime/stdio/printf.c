#include "format.h"
#include "stream.h"

static void to_stdout(struct output *out, const char *text, size_t count)
{
    if (write_stdout(text, count) != count)
        out->count = FAILED_COUNT;
}

int vprintf(const char *restrict format, va_list arguments)
{
    struct output out = {to_stdout, 0, 0};
    return __format(&out, format, arguments);
}

int printf(const char *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vprintf(format, arguments);
    va_end(arguments);
    return result;
}
