/* `+` of two strings, or of two lists of one shape. */
#include <string.h>
#include "python.h"

struct object *__py_join(const struct object *left, const struct object *right, size_t shape, size_t line)
{
    size_t first = bytes_for(left->length, shape), second = bytes_for(right->length, shape);
    if (second > LARGEST - first)
        __py_fail("out of memory", line);
    struct object *sum = new_object(left->length + right->length, shape, line);
    memcpy(elements(sum), elements(left), first);
    memcpy(elements(sum) + first, elements(right), second);
    return sum;
}
