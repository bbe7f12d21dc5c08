/* A list whose elements are all about to be stored. */
#include <string.h>
#include "python.h"

struct object *__py_blank(uint64_t length, size_t shape, size_t line)
{
    struct object *list = new_list(length, shape, line);
    /* The collector may get there first. */
    if (shape & OBJECT)
        memset(elements(list), 0, bytes_for(length, shape));
    return list;
}
