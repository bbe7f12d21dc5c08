#include <stdlib.h>
#include "heap.h"

/* How many chunks of a bin are tried before a larger bin, where any will do. */
#define SEARCH_LIMIT 8

static struct chunk *bins[8 * HEAD];
static size_t filled_bins; /* a bit for each bin that may hold a chunk */

static unsigned bin_for(size_t size)
{
    unsigned bin = 0;
    for (; size >= 16 * SMALLEST; size /= 16)
        bin += 4;
    for (; size >= 2 * SMALLEST; size /= 2)
        bin++;
    return bin;
}

static void unlist(struct chunk *chunk)
{
    if ((*chunk->link = chunk->next))
        chunk->next->link = chunk->link;
}

static void release(struct chunk *chunk)
{
    size_t size = size_of(chunk);
    struct chunk *after = chunk_at(chunk, size);
    if (chunk->head & PREVIOUS_FREE) {
        size_t before = ((size_t *)chunk)[-1];
        chunk = (struct chunk *)((char *)chunk - before);
        size += before;
        unlist(chunk);
    }
    if ((char *)after == __heap_top) {
        __heap_top = (char *)chunk;
        return;
    }
    if (after->head & FREE) {
        unlist(after);
        size += size_of(after);
        after = chunk_at(chunk, size);
    }
    after->head |= PREVIOUS_FREE;
    ((size_t *)after)[-1] = size;
    chunk->head = size | FREE;

    unsigned bin = bin_for(size);
    filled_bins |= (size_t)1 << bin;
    chunk->link = &bins[bin];
    if ((chunk->next = bins[bin]))
        chunk->next->link = &chunk->next;
    bins[bin] = chunk;
}

void __heap_claim(struct chunk *chunk)
{
    unlist(chunk);
    chunk->head &= ~(size_t)FREE;
    chunk_at(chunk, chunk->head)->head &= ~(size_t)PREVIOUS_FREE;
}

static void empty_quick_lists(void)
{
    for (size_t i = 0; i <= LARGEST_QUICK / GRAIN; i++) {
        for (struct chunk *chunk; (chunk = __heap_quick[i]);) {
            __heap_quick[i] = chunk->next;
            release(chunk);
        }
    }
}

static struct chunk *reuse(size_t size, enum effort effort)
{
    if (effort == MERGE_FIRST)
        empty_quick_lists();
    if (!filled_bins)
        return NULL;
    unsigned bin = bin_for(size);
    for (size_t left = filled_bins >> bin; left; left /= 2, bin++) {
        if (!(left & 1))
            continue;
        if (!bins[bin])
            filled_bins &= ~((size_t)1 << bin);
        size_t tries = effort == SEARCH_ALL ? SIZE_MAX : SEARCH_LIMIT;
        for (struct chunk *chunk = bins[bin]; chunk && tries; chunk = chunk->next, tries--) {
            if (size_of(chunk) >= size) {
                __heap_claim(chunk);
                __heap_trim(chunk, size);
                return chunk;
            }
        }
    }
    return NULL;
}

void __heap_trim(struct chunk *chunk, size_t size)
{
    size_t spare = size_of(chunk) - size;
    if (spare >= SMALLEST) {
        __heap_reuse = reuse;
        chunk->head -= spare;
        chunk_at(chunk, size)->head = spare;
        release(chunk_at(chunk, size));
    }
}

void free(void *memory)
{
    if (!memory)
        return;
    __heap_reuse = reuse;
    struct chunk *chunk = chunk_of(memory);
    if (chunk->head < LARGEST_QUICK + GRAIN) {
        struct chunk **list = &__heap_quick[chunk->head / GRAIN];
        chunk->next = *list;
        *list = chunk;
    } else {
        release(chunk);
    }
}
