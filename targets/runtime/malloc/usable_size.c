#include <malloc.h>
#include "heap.h"

size_t malloc_usable_size(void *memory)
{
    return memory ? size_of(chunk_of(memory)) - HEAD : 0;
}
