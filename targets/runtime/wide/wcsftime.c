#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include "narrow.h"

size_t wcsftime(wchar_t *restrict text, size_t size, const wchar_t *restrict format,
                const struct tm *restrict time)
{
    size_t room = size < SIZE_MAX / 4 ? 4 * size : SIZE_MAX, length = 0;
    char *narrow_format = __narrow_copy(format), *bytes = malloc(room);
    if (narrow_format && bytes && size) {
        if (!strftime(bytes, room, narrow_format, time))
            *bytes = 0;
        length = mbstowcs(text, bytes, size);
    }
    free(narrow_format);
    free(bytes);
    return length < size ? length : 0;
}
