#include <stdlib.h>
#include <string.h>
#include "heap.h"

/* Tries to make a chunk at least `size` bytes long where it lies. */
static int extend(struct chunk *chunk, size_t size)
{
    size_t missing = size - size_of(chunk);
    struct chunk *after = chunk_at(chunk, size_of(chunk));
    if ((char *)after == __heap_top) {
        if ((size_t)(__heap_limit - __heap_top) < missing &&
            (!__heap_grow(missing) || (char *)after != __heap_top))
            return 0;
        __heap_top += missing;
        chunk->head += missing;
        return 1;
    }
    if (!(after->head & FREE) || size_of(after) < missing)
        return 0;
    __heap_claim(after);
    chunk->head += after->head;
    return 1;
}

void *realloc(void *memory, size_t request)
{
    if (!memory)
        return malloc(request);
    struct chunk *chunk = chunk_of(memory);
    size_t size = size_for(request);
    if (request <= LARGEST_REQUEST && (size <= size_of(chunk) || extend(chunk, size))) {
        __heap_trim(chunk, size);
        return memory;
    }
    void *moved = malloc(request);
    if (moved) {
        memcpy(moved, memory, size_of(chunk) - HEAD);
        free(memory);
    }
    return moved;
}
