/* The engine of scanf. Each conversion gives whether it matched. */
#include <ctype.h>
#include <string.h>
#include <wchar.h>
#include "../arithmetic/bits.h"
#include "../stdlib/digit.h"
#include "../wide/utf8.h"
#include "format.h"
#include "scan.h"

#define SCANS(features) (__scanf_features & (features))

static void skip_space(struct source *source)
{
    while (isspace(peek(source)))
        advance(source);
}

static int scan_integer(struct source *source, char letter, size_t size, void *to)
{
    unsigned base = 10;
    if (letter == 'i')
        base = 0;
    else if (SCANS(__FORMAT_RADIX) && letter != 'd' && letter != 'u')
        base = letter == 'o' ? 8 : letter == 'b' ? 2 : 16;
    int sign = peek(source), seen = 0;
    if (sign == '-' || sign == '+')
        advance(source);
    if ((base == 0 || base == 16) && peek(source) == '0') {
        advance(source);
        seen = (peek(source) | 32) != 'x';
        if (!seen)
            advance(source);
        base = !seen || base ? 16 : 8;
    }
    if (!base)
        base = 10;

    int is_large = SCANS(__FORMAT_LONG_LONG) && size > sizeof(long);
    unsigned long value = 0;
    unsigned long long large = 0;
    for (unsigned digit; (digit = digit_value(peek(source))) < base; advance(source), seen = 1) {
        if (is_large)
            large = large * base + digit;
        else
            value = value * base + digit;
    }
    if (seen && to && is_large)
        *(long long *)to = sign == '-' ? -large : large;
    else if (seen && to)
        store_integer(to, letter == 'p' ? sizeof(void *) : size, sign == '-' ? -value : value);
    return seen;
}

static int scan_float(struct source *source, size_t size, void *to)
{
    uint64_t bits = __parse_float(source, size ? 53 : 24);
    if (!source->accepted || source->accepted != source->count)
        return 0;
    if (to && size)
        *(double *)to = double_from(bits);
    else if (to)
        *(float *)to = float_from(bits);
    return 1;
}

/* Takes one character of a set's text. */
static uint32_t take_member(const char **at, int wide)
{
    wchar_t code = (unsigned char)**at;
    size_t length = 1;
    if (wide && code >= 0x80 && (length = mbrtowc(&code, *at, 4, &(mbstate_t){0})) > 4)
        length = 1;
    *at += length;
    return code;
}

/* `set` follows the [ and `end` is its ]. */
static int in_set(const char *set, const char *end, uint32_t code, int wide)
{
    int inverted = *set == '^';
    for (set += inverted; set < end;) {
        uint32_t low = take_member(&set, wide), high = low;
        if (*set == '-' && set + 1 < end) {
            set++;
            high = take_member(&set, wide);
        }
        if (low <= code && code <= high)
            return !inverted;
    }
    return inverted;
}

/* Takes the UTF-8 sequence that starts at the cursor, as one character; gives its length. */
static size_t take_sequence(struct source *source, char *bytes)
{
    size_t length = 0;
    int c = peek(source), first = c;
    do {
        bytes[length++] = c;
        ++*source->cursor;
    } while (length < 4 && first << length & 0x80 && first >= 0xc0 &&
             is_continuation(c = peek(source)));
    source->count += source->wide ? 1 : length;
    return length;
}

/* Puts back what take_sequence took. A stream's buffer has room for it. */
static void put_back(struct source *source, const char *bytes, size_t length)
{
    source->count -= source->wide ? 1 : length;
    *source->cursor -= length;
    if (source->look)
        memcpy(*source->cursor, bytes, length);
}

static int scan_text(struct source *source, char letter, const char *set, const char *set_end,
                     int to_wide, char *to)
{
    int wide = SCANS(__FORMAT_WIDE) && source->wide;
    size_t start = source->count;
    for (int c; (c = peek(source)) != EOF && (letter != 's' || !isspace(c));) {
        char bytes[4] = {c};
        wchar_t code = c;
        size_t length = 1;
        if (SCANS(__FORMAT_WIDE) && c >= 0x80 && (wide || to_wide)) {
            length = take_sequence(source, bytes);
            if (mbrtowc(&code, bytes, length, &(mbstate_t){0}) != length)
                return 0;
            /* A width counts characters. */
            if (!wide && source->limit != SIZE_MAX)
                source->limit += length - 1;
        } else {
            advance(source);
        }
        if (SCANS(__FORMAT_SET) && set && !in_set(set, set_end, code, wide || to_wide)) {
            put_back(source, bytes, length);
            break;
        }
        if (to && to_wide) {
            *(wchar_t *)to = code;
            to += sizeof code;
        } else if (to) {
            for (size_t i = 0; i < length; i++)
                *to++ = bytes[i];
        }
    }
    if (letter == 'c')
        return source->count == source->limit;
    if (to && source->count != start)
        memset(to, 0, to_wide ? sizeof(wchar_t) : 1);
    return source->count != start;
}

/* Moves *format past a set's ]. */
static int convert(struct source *source, char letter, const char **format, size_t size, void *to)
{
    const char *set = NULL, *set_end = NULL;
    if (SCANS(__FORMAT_SET) && letter == '[') {
        set = *format;
        const char *first = set + (*set == '^');
        if (!*first || !(set_end = strchr(first + 1, ']')))
            return 0;
        *format = set_end + 1;
    }
    if (SCANS(__FORMAT_SET | __FORMAT_CHAR | __FORMAT_STRING) &&
        (set || letter == 'c' || letter == 's'))
        return scan_text(source, letter, set, set_end, SCANS(__FORMAT_WIDE) && size, to);
    if (SCANS(__FORMAT_FIXED | __FORMAT_EXPONENT | __FORMAT_HEX_FLOAT) &&
        strchr("aefg", letter | 32))
        return scan_float(source, size, to);
    if (SCANS(__FORMAT_SIGNED | __FORMAT_UNSIGNED | __FORMAT_RADIX) && strchr("diuxXopb", letter))
        return scan_integer(source, letter, size, to);
    return 0;
}

int __scan(struct source *source, const char *format, va_list arguments)
{
    int assigned = 0, converted = 0;
    for (char c; source->limit = SIZE_MAX, (c = *format++);) {
        if (isspace(c)) {
            skip_space(source);
            continue;
        }
        if (c != '%' || *format == '%') {
            if (c == '%') {
                format++;
                skip_space(source);
            }
            int next = peek(source);
            if (next != (unsigned char)c)
                return next == EOF && !converted ? EOF : assigned;
            advance(source);
            source->count -= source->wide && is_continuation(next);
            continue;
        }

        void *to = NULL;
        if (*format == '*')
            format++;
        else
            to = va_arg(arguments, void *);
        size_t width = 0;
        while (isdigit(*format))
            width = width * 10 + (*format++ - '0');
        size_t size = SCANS(__FORMAT_LENGTH) ? take_length(&format) : 0;
        char letter = *format++;
        if (!letter)
            break;
        if (SCANS(__FORMAT_COUNT) && letter == 'n') {
            if (to)
                store_integer(to, size, source->count);
            continue;
        }

        if (letter != 'c' && letter != '[')
            skip_space(source);
        if (peek(source) == EOF)
            return converted ? assigned : EOF;
        if (width || letter == 'c')
            source->limit = source->count + (width ? width : 1);
        if (!convert(source, letter, &format, size, to))
            break;
        converted = 1;
        assigned += to != NULL;
    }
    return assigned;
}
