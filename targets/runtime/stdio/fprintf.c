#include "format.h"
#include "stream.h"

struct stream_output {
    struct output out;
    FILE *stream;
};

static void to_stream(struct output *out, const char *text, size_t count)
{
    if (__stream_write(((struct stream_output *)out)->stream, text, count) != count)
        out->count = FAILED_COUNT;
}

int vfprintf(FILE *restrict stream, const char *restrict format, va_list arguments)
{
    struct stream_output to = {{to_stream, 0, 0}, stream};
    return __format(&to.out, format, arguments);
}

int fprintf(FILE *restrict stream, const char *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vfprintf(stream, format, arguments);
    va_end(arguments);
    return result;
}
