/* What the printf family shares. Test each optional feature with PRINTS, so that it can vanish. */
#ifndef STDIO_FORMAT_H
#define STDIO_FORMAT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <tilecc/format.h>

#define PRINTS(features) (__printf_features & (features))

/* Where text goes. A destination embeds this as its first member. */
struct output {
    void (*write)(struct output *, const char *, size_t);
    size_t count; /* characters so far; FAILED_COUNT or more after an error */
    int wide;     /* whether characters are UTF-8 sequences, not bytes */
};

#define FAILED_COUNT ((size_t)__INT_MAX__ + 1)

enum { LEFT = 1, ZEROS = 2, PLUS = 4, SPACE = 8, ALTERNATE = 16 };

struct conversion {
    unsigned flags;
    size_t width;
    int precision; /* negative if absent */
    char letter;
};

int __format(struct output *out, const char *format, va_list arguments);
void __format_float(struct output *out, struct conversion *conversion, double value);
void __format_wide(struct output *out, struct conversion *conversion, const wchar_t *text,
                   size_t count);
void __format_repeat(struct output *out, char c, size_t count);
/* Writes a field up to its body of `length` characters: padding, the prefix, zeros. Gives the
 * number of spaces that must follow the body. */
size_t __format_open_field(struct output *out, const struct conversion *conversion,
                           const char *prefix, size_t prefix_length, size_t length);

static inline void emit(struct output *out, const char *text, size_t count)
{
    out->count += count;
    out->write(out, text, count);
}

/* The size in bytes that a length modifier names, or 0 if there is none. L counts as ll. */
static inline size_t take_length(const char **format)
{
    char letter = *(*format)++;
    int doubled = (letter == 'h' || letter == 'l') && **format == letter;
    *format += doubled;
    if (letter == 'h')
        return doubled ? sizeof(char) : sizeof(short);
    if (letter == 'l')
        return doubled ? sizeof(long long) : sizeof(long);
    if (letter == 'z' || letter == 't')
        return sizeof(size_t);
    if (letter == 'j' || letter == 'L')
        return sizeof(long long);
    --*format;
    return 0;
}

static inline void store_integer(void *to, size_t size, unsigned long long value)
{
    if (size == 0 || size == sizeof(int))
        *(int *)to = value;
    else if (size == sizeof(char))
        *(char *)to = value;
    else if (size == sizeof(short))
        *(short *)to = value;
    else if (size == sizeof(long))
        *(long *)to = value;
    else
        *(long long *)to = value;
}

#endif
