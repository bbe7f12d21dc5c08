#include <errno.h>
#include "../wide/utf8.h"
#include "format.h"

/* Writes one character if `count` is 1, and otherwise a string. */
void __format_wide(struct output *out, struct conversion *conversion, const wchar_t *text,
                   size_t count)
{
    char bytes[4];
    size_t limit =
        count == 1 || conversion->precision < 0 ? SIZE_MAX : (size_t)conversion->precision;
    size_t length = 0, taken = 0;
    if (!text)
        text = L"(null)";
    for (; taken < count && length < limit && (text[taken] || count == 1); taken++) {
        size_t size = __utf8_encode(bytes, text[taken]);
        if (!size) {
            errno = EILSEQ;
            out->count = FAILED_COUNT;
            return;
        }
        if (out->wide)
            size = 1;
        if (size > limit - length)
            break;
        length += size;
    }
    conversion->flags &= ~ZEROS;
    size_t after = __format_open_field(out, conversion, NULL, 0, length);
    for (size_t i = 0; i < taken; i++)
        emit(out, bytes, __utf8_encode(bytes, text[i]));
    __format_repeat(out, ' ', after);
}
