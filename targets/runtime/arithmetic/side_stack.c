/* The memory of alloca and variable-length arrays: heap blocks, freed in reverse order. A mark is
 * the number of blocks, so one that is already passed releases nothing. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

union block {
    union block *below;
    max_align_t alignment;
};

static union block *top;
static uintptr_t depth;

void *__side_stack_allocate(size_t size)
{
    union block *block = size < SIZE_MAX - sizeof *block ? malloc(sizeof *block + size) : NULL;
    if (!block)
        abort();
    block->below = top;
    top = block;
    depth++;
    return block + 1;
}

void *__side_stack_mark(void)
{
    return (void *)depth;
}

void __side_stack_release(void *mark)
{
    for (; depth > (uintptr_t)mark; depth--) {
        union block *block = top;
        top = block->below;
        free(block);
    }
}
