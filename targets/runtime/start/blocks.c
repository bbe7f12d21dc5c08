/* Turns the argument and environment blocks into vectors, which are placed right after them. */
#include <stdint.h>
#include "start.h"

#ifdef __TILECC_START_BLOCKS__
typedef size_t __attribute__((__may_alias__, __aligned__(1))) block_length;

static char *block_end(const char *block)
{
    return (char *)block + sizeof(size_t) + *(const block_length *)block;
}

/* Counts the strings, and lists them if there is a vector. The last may lack its NUL. */
static size_t list(const char *block, char **vector)
{
    size_t count = 0;
    char *at = (char *)block + sizeof(size_t), *end = block_end(block);
    for (; at < end; at++, count++) {
        if (vector)
            vector[count] = at;
        while (at < end && *at)
            at++;
    }
    if (vector)
        vector[count] = NULL;
    return count;
}

size_t __block_count(const char *block)
{
    return list(block, NULL);
}

/* Leaves a zero byte after the blocks, to end an unfinished string. */
static char **vectors(void)
{
    return (char **)(((uintptr_t)block_end(block_end(__blocks)) | (sizeof(char *) - 1)) + 1);
}

char **__block_vector(int environment)
{
    char **vector = vectors();
    char *block = __blocks;
    if (environment) {
        vector += __block_count(block) + 1;
        block = block_end(block);
    }
    list(block, vector);
    return vector;
}

char *__blocks_end(void)
{
    return (char *)(vectors() + __block_count(__blocks) + __block_count(block_end(__blocks)) + 2);
}
#endif
