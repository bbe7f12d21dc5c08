#include <stdio.h>
#include <stdlib.h>
#include "../stdio/format.h"
#include "narrow.h"

/* Goes to the stream if there is one, and otherwise to the array. */
struct wide_output {
    struct output out;
    mbstate_t state;
    FILE *stream;
    wchar_t *at;
    size_t room;
};

static void to_wide(struct output *out, const char *text, size_t count)
{
    struct wide_output *to = (struct wide_output *)out;
    for (; count; count--) {
        wchar_t c;
        size_t used = mbrtowc(&c, text++, 1, &to->state);
        if (used == (size_t)-2) {
            out->count--;
        } else if (used == (size_t)-1 || (to->stream ? fputwc(c, to->stream) == WEOF : !to->room)) {
            out->count = FAILED_COUNT + count;
        } else if (!to->stream) {
            *to->at++ = c;
            to->room--;
        }
    }
}

static int format_wide(struct wide_output *to, const wchar_t *format, va_list arguments)
{
    char *bytes = __narrow_copy(format);
    if (!bytes)
        return -1;
    to->out = (struct output){to_wide, 0, 1};
    int count = __format(&to->out, bytes, arguments);
    free(bytes);
    return count;
}

int vfwprintf(FILE *restrict stream, const wchar_t *restrict format, va_list arguments)
{
    return format_wide(&(struct wide_output){.stream = stream}, format, arguments);
}

int vwprintf(const wchar_t *restrict format, va_list arguments)
{
    return vfwprintf(stdout, format, arguments);
}

int vswprintf(wchar_t *restrict text, size_t size, const wchar_t *restrict format,
              va_list arguments)
{
    if (!size)
        return -1;
    struct wide_output to = {.at = text, .room = size - 1};
    int count = format_wide(&to, format, arguments);
    *to.at = 0;
    return count;
}

int fwprintf(FILE *restrict stream, const wchar_t *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vfwprintf(stream, format, arguments);
    va_end(arguments);
    return result;
}

int wprintf(const wchar_t *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vwprintf(format, arguments);
    va_end(arguments);
    return result;
}

int swprintf(wchar_t *restrict text, size_t size, const wchar_t *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vswprintf(text, size, format, arguments);
    va_end(arguments);
    return result;
}
