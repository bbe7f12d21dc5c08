#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The product, or a size that no request can get. */
static size_t total(size_t count, size_t size)
{
    return size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

void *calloc(size_t count, size_t size)
{
    size = total(count, size);
    void *memory = malloc(size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    return realloc(memory, total(count, size));
}
