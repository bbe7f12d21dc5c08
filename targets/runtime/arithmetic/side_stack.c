/* The memory of alloca and variable-length arrays: heap blocks, freed in reverse order. */
#include <stddef.h>
#include <stdlib.h>
#include "side_stack.h"

union block {
    union block *below;
    max_align_t alignment;
};

static union block *top;

static void pop(void)
{
    union block *block = top;
    top = block->below;
    __side_stack_depth--;
    free(block);
}

void *__side_stack_allocate(size_t size)
{
    union block *block = size < SIZE_MAX - sizeof *block ? malloc(sizeof *block + size) : NULL;
    if (!block)
        abort();
    block->below = top;
    top = block;
    __side_stack_depth++;
    __side_stack_pop = pop;
    return block + 1;
}
