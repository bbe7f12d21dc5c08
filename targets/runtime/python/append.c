/* `x = x + y`, for a variable that may be the only reference to its string or list.
 *
 * The result is followed by a hole, which later appends eat into. A sweep reclaims that like any other,
 * so the variable's `claim` is the __py_epoch of its last append, or 0 if it has lost its claim.
 */
#include <string.h>
#include "python.h"

#define MOST_SPARE (sizeof(void *) == 2 ? 128 : LARGEST / 256)

struct object *__py_append(struct object *left, const struct object *right, size_t shape, size_t line,
                           uint32_t claim)
{
    size_t first = bytes_for(left->length, shape), second = bytes_for(right->length, shape);
    if (second > LARGEST - first)
        __py_fail("out of memory", line);
    size_t length = left->length + right->length, size = size_for(first + second), room = 0;
    if (claim == __py_epoch)
        room = size_for(first) + ((struct object *)((char *)left + size_for(first)))->length;
    struct object *sum = left;
    if (size > room) {
        size_t spare = claim ? (size / 2 < MOST_SPARE ? size / 2 : MOST_SPARE) : 0;
        if (size > LARGEST - spare)
            __py_fail("out of memory", line);
        room = size + size_for(spare) - HEADER;
        sum = __py_allocate(room + HEADER, line);
        sum->shape = shape;
        sum->link = NULL;
        memcpy(elements(sum), elements(left), first);
    }
    memcpy(elements(sum) + first, elements(right), second);
    sum->length = length;
    make_filler((char *)sum + size, room - size);
    return sum;
}
