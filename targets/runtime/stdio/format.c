/* The engine of printf: directives, integers and strings. */
#include <limits.h>
#include <string.h>
#include "../wide/utf8.h"
#include "format.h"

#define ANY_FLOAT (__FORMAT_FIXED | __FORMAT_EXPONENT | __FORMAT_HEX_FLOAT)

void __format_repeat(struct output *out, char c, size_t count)
{
    while (count--)
        emit(out, &c, 1);
}

size_t __format_open_field(struct output *out, const struct conversion *conversion,
                           const char *prefix, size_t prefix_length, size_t length)
{
    size_t padding = 0;
    length += prefix_length;
    if (PRINTS(__FORMAT_WIDTH) && conversion->width > length) {
        padding = conversion->width - length;
        if (!(conversion->flags & (LEFT | ZEROS))) {
            __format_repeat(out, ' ', padding);
            padding = 0;
        }
    }
    if (prefix_length)
        emit(out, prefix, prefix_length);
    if (padding && !(conversion->flags & LEFT)) {
        __format_repeat(out, '0', padding);
        padding = 0;
    }
    return padding;
}

static inline int take_number(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    unsigned value = 0;
    for (unsigned digit; (digit = **format - '0') < 10; ++*format)
        value = value > (INT_MAX - digit) / 10 ? INT_MAX : value * 10 + digit;
    return value;
}

static inline const char *take_options(const char *format, struct conversion *conversion,
                                       va_list *arguments)
{
    unsigned flags = 0;
    for (; PRINTS(__FORMAT_WIDTH | __FORMAT_FLAGS); format++) {
        if (*format == '-')
            flags |= LEFT;
        else if (*format == '0')
            flags |= ZEROS;
        else if (!PRINTS(__FORMAT_FLAGS))
            break;
        else if (*format == '+')
            flags |= PLUS;
        else if (*format == ' ')
            flags |= SPACE;
        else if (*format == '#')
            flags |= ALTERNATE;
        else if (*format != '\'')
            break;
    }
    if (PRINTS(__FORMAT_WIDTH)) {
        int width = take_number(&format, arguments);
        if (width < 0)
            flags |= LEFT;
        conversion->width = width < 0 ? -(unsigned)width : (unsigned)width;
    }
    conversion->flags = flags;
    conversion->precision = -1;
    if (PRINTS(__FORMAT_PRECISION) && *format == '.') {
        format++;
        conversion->precision = take_number(&format, arguments);
    }
    return format;
}

static inline char digit_for(unsigned digit, char letter)
{
    if (PRINTS(__FORMAT_RADIX) && digit > 9)
        return digit - 10 + (letter == 'X' ? 'A' : 'a');
    return digit + '0';
}

/* Writes the next argument's digits backwards from `at`, and none for zero. Each part of the value
 * is divided at the narrowest width that holds it. */
static inline char *take_digits(char *at, char letter, size_t size, unsigned base,
                                va_list *arguments, int *negative)
{
    int is_signed = PRINTS(__FORMAT_SIGNED) && (letter == 'd' || letter == 'i');
    unsigned long value;
    if (PRINTS(__FORMAT_LONG_LONG) && sizeof(long long) > sizeof(long) && size > sizeof(long)) {
        unsigned long long large = va_arg(*arguments, unsigned long long);
        if ((*negative = is_signed && (long long)large < 0))
            large = -large;
        for (; large > ULONG_MAX; large /= base)
            *--at = digit_for(large % base, letter);
        value = large;
    } else if (PRINTS(__FORMAT_LENGTH | __FORMAT_RADIX) && size > sizeof(int)) {
        value = va_arg(*arguments, unsigned long);
        if ((*negative = is_signed && (long)value < 0))
            value = -value;
    } else {
        unsigned small = va_arg(*arguments, unsigned);
        if (PRINTS(__FORMAT_LENGTH) && size == sizeof(char))
            small = is_signed ? (signed char)small : (unsigned char)small;
        else if (PRINTS(__FORMAT_LENGTH) && size == sizeof(short))
            small = is_signed ? (unsigned)(short)small : (unsigned short)small;
        *negative = is_signed && (int)small < 0;
        value = *negative ? -small : small;
    }
    if (PRINTS(__FORMAT_LENGTH) && sizeof(long) > sizeof(size_t))
        for (; value > SIZE_MAX; value /= base)
            *--at = digit_for(value % base, letter);
    for (size_t word = value; word; word /= base)
        *--at = digit_for(word % base, letter);
    return at;
}

static inline void format_integer(struct output *out, struct conversion *conversion, char letter,
                                  size_t size, va_list *arguments)
{
    unsigned base = 10, flags = PRINTS(__FORMAT_FLAGS) ? conversion->flags : 0;
    if (PRINTS(__FORMAT_RADIX) && letter != 'd' && letter != 'i' && letter != 'u') {
        base = letter == 'o' ? 8 : (letter | 32) == 'b' ? 2 : 16;
        if (letter == 'p')
            size = sizeof(void *);
    }
    char buffer[64 + 4], *end = buffer + sizeof buffer;
    int negative;
    char *digits = take_digits(end, letter, size, base, arguments, &negative);

    int is_zero = digits == end;
    int has_precision = PRINTS(__FORMAT_PRECISION) && conversion->precision >= 0;
    if ((is_zero && !has_precision) || (base == 8 && flags & ALTERNATE))
        *--digits = '0';
    char *prefix = digits;
    if (negative) {
        *--prefix = '-';
    } else if (flags & (PLUS | SPACE) && (letter == 'd' || letter == 'i')) {
        *--prefix = flags & PLUS ? '+' : ' ';
    } else if (base != 10 && base != 8 && (letter == 'p' || (flags & ALTERNATE && !is_zero))) {
        *--prefix = letter == 'p' ? 'x' : letter;
        *--prefix = '0';
    }
    if (!PRINTS(__FORMAT_WIDTH | __FORMAT_PRECISION)) {
        emit(out, prefix, end - prefix);
        return;
    }

    size_t length = end - digits, zeros = 0;
    if (has_precision) {
        conversion->flags &= ~ZEROS;
        if ((size_t)conversion->precision > length)
            zeros = conversion->precision - length;
    }
    size_t after = __format_open_field(out, conversion, prefix, digits - prefix, zeros + length);
    if (zeros)
        __format_repeat(out, '0', zeros);
    emit(out, digits, length);
    if (after)
        __format_repeat(out, ' ', after);
}

static inline void format_text(struct output *out, struct conversion *conversion, const char *text,
                               size_t bytes, size_t characters)
{
    size_t after = 0;
    if (PRINTS(__FORMAT_WIDTH)) {
        conversion->flags &= ~ZEROS;
        after = __format_open_field(out, conversion, NULL, 0, characters);
    }
    emit(out, text, bytes);
    if (after)
        __format_repeat(out, ' ', after);
}

static inline void format_string(struct output *out, struct conversion *conversion,
                                 const char *text)
{
    if (!text)
        text = "(null)";
    size_t limit = SIZE_MAX, bytes = 0, characters = 0;
    if (PRINTS(__FORMAT_PRECISION) && conversion->precision >= 0)
        limit = conversion->precision;
    if (PRINTS(__FORMAT_WIDE) && out->wide) {
        for (; characters != limit && text[bytes]; characters++)
            while (is_continuation(text[++bytes]))
                continue;
    } else {
        characters = bytes = limit == SIZE_MAX ? strlen(text) : strnlen(text, limit);
    }
    format_text(out, conversion, text, bytes, characters);
}

static inline int is_integer_letter(char letter)
{
    return (PRINTS(__FORMAT_SIGNED) && (letter == 'd' || letter == 'i')) ||
           (PRINTS(__FORMAT_UNSIGNED) && letter == 'u') ||
           (PRINTS(__FORMAT_RADIX) &&
            ((letter | 32) == 'x' || letter == 'o' || letter == 'p' || (letter | 32) == 'b'));
}

int __format(struct output *out, const char *format, va_list list)
{
    va_list arguments;
    va_copy(arguments, list);
    for (;;) {
        const char *start = format;
        while (*format && *format != '%')
            format++;
        if (format != start)
            emit(out, start, format - start);
        if (!*format)
            break;

        struct conversion conversion;
        start = format;
        format = take_options(format + 1, &conversion, &arguments);
        size_t size = PRINTS(__FORMAT_LENGTH) ? take_length(&format) : 0;
        char letter = conversion.letter = *format;
        if (!letter)
            break;
        format++;

        if (is_integer_letter(letter)) {
            format_integer(out, &conversion, letter, size, &arguments);
        } else if (PRINTS(__FORMAT_WIDE) && size && letter == 's') {
            __format_wide(out, &conversion, va_arg(arguments, const wchar_t *), SIZE_MAX);
        } else if (PRINTS(__FORMAT_WIDE) && size && letter == 'c') {
            wchar_t c = va_arg(arguments, __WINT_TYPE__);
            __format_wide(out, &conversion, &c, 1);
        } else if (PRINTS(__FORMAT_STRING) && letter == 's') {
            format_string(out, &conversion, va_arg(arguments, const char *));
        } else if (PRINTS(__FORMAT_CHAR) && letter == 'c') {
            char c = va_arg(arguments, int);
            format_text(out, &conversion, &c, 1, 1);
        } else if (PRINTS(ANY_FLOAT) && ((letter | 32) == 'a' || (letter | 32) - 'e' + 0U < 3)) {
            __format_float(out, &conversion, va_arg(arguments, double));
        } else if (PRINTS(__FORMAT_COUNT) && letter == 'n') {
            store_integer(va_arg(arguments, void *), size, out->count);
        } else {
            emit(out, start, letter == '%' ? 1 : format - start);
        }
    }
    va_end(arguments);
    return out->count < FAILED_COUNT ? (int)out->count : -1;
}
