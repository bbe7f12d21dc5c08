#include <stdlib.h>
#include "narrow.h"

char *__narrow_copy(const wchar_t *text)
{
    size_t size = wcstombs(NULL, text, 0) + 1;
    char *copy = size ? malloc(size) : NULL;
    if (copy)
        wcstombs(copy, text, size);
    return copy;
}
