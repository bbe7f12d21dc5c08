/* print. A program that prints only integers or strings carries no more than it needs. */
#include <stdio.h>
#include "python.h"

static void put(const void *text, size_t count)
{
#ifdef __TILECC_HOST_CALLS__
    fwrite(text, 1, count, stdout);
#else
    for (const unsigned char *at = text, *end = at + count; at != end; at++)
        putchar(*at);
#endif
}

#define PUT(literal) put(literal, sizeof literal - 1)

static void put_integer(int64_t number)
{
    char digits[20], *end = digits + sizeof digits;
    char *first = __py_digits(end, number < 0 ? -(uint64_t)number : (uint64_t)number);
    if (number < 0)
        *--first = '-';
    put(first, end - first);
}

static void put_value(int64_t bits, size_t tag, size_t line);

static void put_list(struct object *list, size_t line)
{
    if (!list->length) {
        PUT("[]");
    } else if (list->link) {
        PUT("[...]");
    } else {
        size_t shape = list->shape, width = bytes_for(1, shape);
        const unsigned char *at = elements(list);
        check_stack(line);
        list->link = list;
        putchar('[');
        for (size_t left = list->length; left--; at += width) {
            put_value(bits_at(at, shape), tag_at(at, shape), line);
            if (left)
                PUT(", ");
        }
        putchar(']');
        list->link = NULL;
    }
}

static void put_value(int64_t bits, size_t tag, size_t line)
{
    if (tag == INTEGER)
        put_integer(bits);
    else if (tag == STRING)
        put(elements(object_of(bits)), object_of(bits)->length);
    else if (tag == LIST)
        put_list(object_of(bits), line);
    else if (tag == NONE)
        PUT("None");
    else if (bits)
        PUT("True");
    else
        PUT("False");
}

void __py_print_integer(int64_t number)
{
    put_integer(number);
    putchar('\n');
}

void __py_print_string(const struct object *string)
{
    put(elements(string), string->length);
    putchar('\n');
}

void __py_print(int64_t bits, size_t tag, size_t line)
{
    put_value(bits, tag, line);
    putchar('\n');
}
