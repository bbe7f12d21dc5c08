/* Comparing two strings or two lists. The result is negative, zero or positive; where only equality is
 * asked for, its sign means nothing. */
#include <string.h>
#include "python.h"

static inline int by_length(const struct object *left, const struct object *right)
{
    return left->length == right->length ? 0 : left->length < right->length ? -1 : 1;
}

static inline size_t shorter(const struct object *left, const struct object *right)
{
    return left->length < right->length ? left->length : right->length;
}

int __py_compare_strings(const struct object *left, const struct object *right, size_t ordered)
{
    if (left == right)
        return 0;
    if (!ordered && left->length != right->length)
        return 1;
    int order = memcmp(elements(left), elements(right), shorter(left, right));
    return order ? order : by_length(left, right);
}

/* As in Python, only the first pair of elements that differ must have an order. */
int __py_compare_lists(const struct object *left, const struct object *right, size_t ordered, size_t line)
{
    if (left == right)
        return 0;
    if (!ordered && left->length != right->length)
        return 1;
    size_t left_shape = left->shape, left_width = bytes_for(1, left_shape);
    size_t right_shape = right->shape, right_width = bytes_for(1, right_shape);
    const unsigned char *one = elements(left), *other = elements(right);
    for (size_t count = shorter(left, right); count; count--, one += left_width, other += right_width) {
        size_t tags = tag_at(one, left_shape) | tag_at(other, right_shape);
        int64_t x = bits_at(one, left_shape), y = bits_at(other, right_shape);
        int order = 0;
        if (!(tags & ~NUMBER)) {
            if (x != y)
                return x < y ? -1 : 1;
        } else if (tags == STRING) {
            order = __py_compare_strings(object_of(x), object_of(y), ordered);
        } else if (tags == LIST) {
            check_stack(line);
            order = __py_compare_lists(object_of(x), object_of(y), ordered, line);
        } else if (tags != NONE) {
            if (ordered)
                __py_fail("the lists differ in elements that have no order", line);
            return 1;
        }
        if (order)
            return order;
    }
    return by_length(left, right);
}
