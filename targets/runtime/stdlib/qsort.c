/* Quicksort on the median of three, with insertion sort for short runs. Heapsort takes over when
 * the splits keep going badly, so the time is O(n log n) and the depth O(log n). */
#include <stdlib.h>
#include "../string/word.h"

typedef int comparison(const void *, const void *);

#define SHORT_RUN 6

static inline void swap(char *a, char *b, size_t size)
{
#ifdef BY_WORDS
    for (; size >= 8; size -= 8, a += 8, b += 8) {
        uint64_t kept = WORD(a);
        WORD(a) = WORD(b);
        WORD(b) = kept;
    }
    if (size >= 4) {
        uint32_t kept = HALF_WORD(a);
        HALF_WORD(a) = HALF_WORD(b);
        HALF_WORD(b) = kept;
        size -= 4, a += 4, b += 4;
    }
#endif
    for (; size; size--) {
        char kept = *a;
        *a++ = *b;
        *b++ = kept;
    }
}

static void heap_sort(char *base, size_t count, size_t size, comparison *compare)
{
    for (size_t unbuilt = count / 2; count > 1;) {
        if (unbuilt)
            unbuilt--;
        else
            swap(base, base + --count * size, size);
        for (size_t parent = unbuilt; parent < count / 2;) {
            size_t child = 2 * parent + 1;
            if (child + 1 < count && compare(base + child * size, base + (child + 1) * size) < 0)
                child++;
            if (compare(base + parent * size, base + child * size) >= 0)
                break;
            swap(base + parent * size, base + child * size, size);
            parent = child;
        }
    }
}

/* Moves a pivot to its final place, and gives that place. */
static char *partition(char *base, size_t count, size_t size, comparison *compare)
{
    char *low = base + size, *middle = base + count / 2 * size, *high = base + (count - 1) * size;
    char *pivot;
    if (compare(low, middle) < 0)
        pivot = compare(middle, high) < 0 ? middle : compare(low, high) < 0 ? high : low;
    else
        pivot = compare(low, high) < 0 ? low : compare(middle, high) < 0 ? high : middle;
    swap(base, pivot, size);
    for (;; low += size, high -= size) {
        while (low <= high && compare(low, base) < 0)
            low += size;
        while (low <= high && compare(high, base) > 0)
            high -= size;
        if (low >= high)
            break;
        swap(low, high, size);
    }
    swap(base, high, size);
    return high;
}

static void sort(char *base, size_t count, size_t size, comparison *compare, size_t budget)
{
    while (count > SHORT_RUN) {
        if (!budget) {
            heap_sort(base, count, size, compare);
            return;
        }
        budget = budget / 2 + budget / 4;
        char *pivot = partition(base, count, size, compare);
        size_t below = (size_t)(pivot - base) / size;
        sort(base, below, size, compare, budget);
        base = pivot + size;
        count -= below + 1;
    }
    for (char *next = base; count > 1; count--) {
        next += size;
        for (char *at = next; at != base && compare(at - size, at) > 0; at -= size)
            swap(at - size, at, size);
    }
}

void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (size)
        sort(base, count, size, compare, count);
}
