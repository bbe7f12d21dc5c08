/* The heap: chunks with boundary tags, and quick lists in front of them.
 *
 * A chunk is a word of size and flags, then the caller's bytes. A small chunk that is freed goes on
 * the quick list for its size and still counts as used. Any other is merged with its free
 * neighbours and put in the bin for its power of two, or given back to the top. The quick lists are
 * emptied before the heap grows, so they cannot keep large pieces apart.
 *
 * Invariants: no two free chunks touch, and none touches the top; a free chunk ends with its size;
 * there is room for one more word at __heap_limit.
 */
#ifndef MALLOC_HEAP_H
#define MALLOC_HEAP_H

#include <stddef.h>
#include <stdint.h>

struct chunk {
    size_t head;
    struct chunk *next, **link; /* while on a list; `link` is the pointer to this chunk */
};

#define FREE 1
#define PREVIOUS_FREE 2
#define HEAD sizeof(size_t)
#define GRAIN (HEAD == 2 ? 4 : HEAD == 4 || _Alignof(max_align_t) < 8 ? 8 : _Alignof(max_align_t))
#define SMALLEST (4 * HEAD)
#define LARGEST_QUICK (HEAD == 2 ? 8 * GRAIN : 32 * GRAIN)
#define LARGEST_REQUEST (SIZE_MAX - 64 * GRAIN)

enum effort { GLANCE, MERGE_FIRST, SEARCH_ALL };

extern char *__heap_top, *__heap_limit;
extern struct chunk *__heap_quick[LARGEST_QUICK / GRAIN + 1];
/* Takes a chunk from the bins. Set by free, so a program that never frees carries no bins. */
extern struct chunk *(*__heap_reuse)(size_t size, enum effort effort);

/* Makes room for `size` bytes at the top, which may move. Gives 0 if there is none. */
int __heap_grow(size_t size);
/* Takes a free chunk out of its bin and marks it used. */
void __heap_claim(struct chunk *chunk);
/* Cuts a used chunk down to `size`, and frees the rest if that is worth a chunk. */
void __heap_trim(struct chunk *chunk, size_t size);

static inline size_t size_for(size_t request)
{
    return request <= SMALLEST - HEAD ? SMALLEST : (request + HEAD + GRAIN - 1) & -GRAIN;
}

static inline size_t size_of(const struct chunk *chunk)
{
    return chunk->head & ~(size_t)(FREE | PREVIOUS_FREE);
}

static inline struct chunk *chunk_at(void *base, size_t offset)
{
    return (struct chunk *)((char *)base + offset);
}

static inline struct chunk *chunk_of(void *memory)
{
    return (struct chunk *)((char *)memory - HEAD);
}

#endif
