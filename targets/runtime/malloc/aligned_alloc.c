#include <errno.h>
#include <malloc.h>
#include "heap.h"

void *aligned_alloc(size_t alignment, size_t request)
{
    if (!alignment || alignment & (alignment - 1)) {
        errno = EINVAL;
        return NULL;
    }
    if (alignment <= GRAIN || request > LARGEST_REQUEST - alignment - 2 * SMALLEST)
        return malloc(alignment <= GRAIN ? request : SIZE_MAX);
    char *memory = malloc(request + alignment + 2 * SMALLEST);
    if (!memory)
        return NULL;
    /* What is skipped becomes a chunk of its own, so it cannot be smaller than one. */
    size_t skipped = SMALLEST + (-((uintptr_t)memory + SMALLEST) & (alignment - 1));
    struct chunk *front = chunk_of(memory), *chunk = chunk_at(front, skipped);
    chunk->head = size_of(front) - skipped;
    front->head -= chunk->head;
    free(memory);
    __heap_trim(chunk, size_for(request));
    return memory + skipped;
}

void *memalign(size_t alignment, size_t request)
{
    return aligned_alloc(alignment, request);
}

int posix_memalign(void **result, size_t alignment, size_t request)
{
    if (alignment < sizeof(void *))
        return EINVAL;
    void *memory = aligned_alloc(alignment, request);
    if (!memory)
        return errno;
    *result = memory;
    return 0;
}
