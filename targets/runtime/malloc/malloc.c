#include <errno.h>
#include <stdlib.h>
#include "../system/system.h"
#include "heap.h"

/* Where memory is scarce the heap takes only what it needs, and leaves the rest to the stack. */
#define GROWTH (HEAD == 2 ? 0 : 16384)

char *__heap_top, *__heap_limit;
struct chunk *__heap_quick[LARGEST_QUICK / GRAIN + 1];
struct chunk *(*__heap_reuse)(size_t size, enum effort effort);

int __heap_grow(size_t size)
{
    char *start = __sys_extend(0);
    int joined = __heap_limit && start == __heap_limit + HEAD;
    char *top = joined ? __heap_top : start + (-((uintptr_t)start + HEAD) & (GRAIN - 1));
    size_t needed = size + HEAD + (top - start);
    if (GROWTH && needed < GROWTH && __sys_extend(GROWTH))
        needed = GROWTH;
    else if (!__sys_extend(needed))
        return 0;
    /* Someone else moved the break: end the old region with a chunk that is never free. */
    if (!joined && __heap_top)
        chunk_at(__heap_top, 0)->head = 0;
    __heap_top = top;
    __heap_limit = start + needed - HEAD;
    return 1;
}

static struct chunk *carve(size_t size)
{
    struct chunk *chunk;
    if (__heap_reuse && (chunk = __heap_reuse(size, GLANCE)))
        return chunk;
    if ((size_t)(__heap_limit - __heap_top) < size) {
        if (__heap_reuse && (chunk = __heap_reuse(size, MERGE_FIRST)))
            return chunk;
        if ((size_t)(__heap_limit - __heap_top) < size && !__heap_grow(size))
            return __heap_reuse ? __heap_reuse(size, SEARCH_ALL) : NULL;
    }
    chunk = chunk_at(__heap_top, 0);
    chunk->head = size;
    __heap_top += size;
    return chunk;
}

void *malloc(size_t request)
{
    size_t size = size_for(request);
    struct chunk *chunk;
    if (request <= LARGEST_QUICK - HEAD && (chunk = __heap_quick[size / GRAIN])) {
        __heap_quick[size / GRAIN] = chunk->next;
    } else if (request > LARGEST_REQUEST || !(chunk = carve(size))) {
        errno = ENOMEM;
        return NULL;
    }
    return (char *)chunk + HEAD;
}
