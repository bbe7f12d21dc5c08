/* list(range(start, stop, step)). */
#include "python.h"

uint64_t __py_range_length(int64_t start, int64_t stop, int64_t step, size_t line)
{
    if (step > 0)
        return start < stop ? ((uint64_t)stop - start - 1) / step + 1 : 0;
    if (!step)
        __py_fail("the step of a range is zero", line);
    return start > stop ? ((uint64_t)start - stop - 1) / -(uint64_t)step + 1 : 0;
}

struct object *__py_range(int64_t start, int64_t step, uint64_t length, size_t shape, size_t line)
{
    struct object *list = new_list(length, shape, line);
    uint64_t next = start;
    if (shape == INTEGER) {
        for (struct integer *at = (void *)elements(list), *stop = at + length; at != stop; at++, next += step)
            at->bits = next;
    } else {
        for (struct cell *at = (void *)elements(list), *stop = at + length; at != stop; at++, next += step) {
            at->bits = next;
            at->tag = INTEGER;
        }
    }
    return list;
}
