#include <string.h>
#include "stream.h"

int puts(const char *text)
{
    size_t length = strlen(text);
    return write_stdout(text, length) == length && write_stdout("\n", 1) ? 1 : EOF;
}
