/* The heap: objects are cut from the front of a free region, and reclaimed by mark and sweep.
 *
 * Objects never move, so compiled code may keep any pointer into one, as long as a root keeps the object
 * alive. A sweep lists the holes, which then serve as regions in turn, and gives a hole at the top back
 * to the stack. Between two collections a program allocates about as much as was alive after the first.
 *
 * Invariant: outside the current region, the heap is a row of objects from `start` to `end`. A hole looks
 * like a string, or if it is too small for that is filled with PADDING. Nothing else moves the break.
 */
#include "../system/system.h"
#include "python.h"

#define GROWTH (sizeof(void *) == 2 ? 256 : 65536)
#define LEAST_BUDGET (sizeof(void *) == 2 ? 4096 : 524288)
#define PADDING ((length_t)-1)
/* Ends the list of objects to scan. A link that is not null marks an object as alive. */
#define LAST ((struct object *)1)

struct roots *__py_roots;
uint32_t __py_epoch = 1;

static char *start, *end;
static char *top, *limit; /* the current region */
static struct object *holes;
static size_t handed_out, budget = LEAST_BUDGET;

static inline struct object *reach(struct object *object, struct object *to_scan)
{
    if (!object || object->link)
        return to_scan;
    object->link = to_scan;
    return object->shape & OBJECT ? object : to_scan;
}

/* Gives the bytes of the roots. */
static size_t mark(void)
{
    struct object *to_scan = LAST;
    size_t bytes = 0;
    for (struct roots *roots = __py_roots; roots; roots = roots->outer) {
        for (size_t i = 0; i != roots->count; i++)
            to_scan = reach(roots->objects[i], to_scan);
        bytes += sizeof *roots + roots->count * sizeof(void *);
    }
    while (to_scan != LAST) {
        struct object *list = to_scan;
        to_scan = list->link;
        if (list->shape & (list->shape - 1)) {
            for (struct cell *cell = (void *)elements(list), *stop = cell + list->length; cell != stop; cell++)
                if (cell->tag & OBJECT)
                    to_scan = reach(object_of(cell->bits), to_scan);
        } else {
            for (struct reference *at = (void *)elements(list), *stop = at + list->length; at != stop; at++)
                to_scan = reach(at->object, to_scan);
        }
    }
    return bytes;
}

/* Gives null if the hole is too small to use. */
static struct object *make_hole(char *from, char *to)
{
    if ((size_t)(to - from) < HEADER) {
        for (; from != to; from += GRAIN)
            ((struct object *)from)->length = PADDING;
        return NULL;
    }
    return make_filler(from, to - from - HEADER);
}

/* Gives the bytes that are alive. */
static size_t sweep(void)
{
    struct object first = {0}, *last = &first;
    char *unused = start, *stop = end;
    size_t alive = 0;
    for (char *at = start; at != stop;) {
        struct object *object = (struct object *)at, *hole;
        if (object->length == PADDING) {
            at += GRAIN;
            continue;
        }
        size_t size = size_for(bytes_for(object->length, object->shape));
        if (object->link) {
            object->link = NULL;
            if (unused != at && (hole = make_hole(unused, at)))
                last = last->link = hole;
            unused = at + size;
            alive += size;
        }
        at += size;
    }
    holes = first.link;
    end = unused;
    return alive;
}

static void note_end(void)
{
    if (__py_stack_margin)
        __py_stack_limit = (uintptr_t)end + __py_stack_margin;
}

/* How far the heap may grow. */
static size_t room(void)
{
    char here;
    size_t room = LARGEST - (size_t)(end - start);
    if (!__py_stack_margin)
        return room;
    size_t gap = (uintptr_t)&here > __py_stack_limit ? (uintptr_t)&here - __py_stack_limit : 0;
    return gap < room ? gap : room;
}

static void collect(void)
{
    size_t work = mark();
    work += sweep();
    note_end();
    /* Garbage may not take all that is left, as the stack may want it. */
    size_t most = room() / 2;
    budget = work > LEAST_BUDGET ? work : LEAST_BUDGET;
    budget = budget < most ? budget : most;
    handed_out = 0;
    __py_epoch++;
}

/* A hole that is passed over waits for the next sweep, so that no search is repeated. */
static int take_hole(size_t size)
{
    while (holes) {
        struct object *hole = holes;
        holes = hole->link;
        hole->link = NULL;
        if (HEADER + hole->length >= size) {
            top = (char *)hole;
            limit = top + HEADER + hole->length;
            return 1;
        }
    }
    return 0;
}

static int grow(size_t size)
{
    size_t reserved = __break - end;
    if (size > room() || (size > reserved && !__sys_extend(size - reserved)))
        return 0;
    top = end;
    limit = end += size;
    note_end();
    return 1;
}

static int grow_for(size_t size)
{
    return (size < GROWTH && grow(GROWTH)) || grow(size);
}

__attribute__((cold, noinline)) static struct object *refill(size_t size, size_t line)
{
    if (!start) {
        __sys_extend(-(uintptr_t)__sys_extend(0) & (GRAIN - 1));
        start = end = top = limit = __break;
    }
    if (limit == end)
        end = top;
    else
        make_hole(top, limit);
    if (!take_hole(size) && !((end == start || (size <= budget && handed_out <= budget - size)) && grow_for(size))) {
        collect();
        if (!take_hole(size) && !grow_for(size))
            __py_fail("out of memory", line);
    }
    handed_out += limit - top;
    top += size;
    return (struct object *)(top - size);
}

struct object *__py_allocate(size_t size, size_t line)
{
    char *at = top;
    if (size > (size_t)(limit - at))
        return refill(size, line);
    top = at + size;
    return (struct object *)at;
}
