#include <string.h>
#include "stream.h"

int fputs(const char *restrict text, FILE *restrict stream)
{
    size_t length = strlen(text);
    return __stream_write(stream, text, length) == length ? 1 : EOF;
}
