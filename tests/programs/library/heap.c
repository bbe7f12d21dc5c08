#include <stdint.h>

#include "check.h"

#define BLOCKS 24

/* Small blocks that were freed must merge to serve a large one, before the heap grows. */
static void reuses_small_blocks(void)
{
    void *volatile small[64];
    for (int i = 0; i < 64; i++)
        CHECK(small[i] = malloc(sizeof(void *) == 2 ? 20 : 240));
    uintptr_t first = (uintptr_t)small[0];
    for (int i = 0; i < 64; i++)
        free(small[i]);
    void *large = HIDDEN(void *, malloc(sizeof(void *) == 2 ? 1200 : 15000));
    CHECK((uintptr_t)large == first);
    free(large);
}

int main(void)
{
    reuses_small_blocks();
    static unsigned char *blocks[BLOCKS];
    static size_t sizes[BLOCKS];
    for (int round = 0; round < 1500; round++) {
        int i = rand() % BLOCKS, action = rand() % 4;
        size_t size = rand() % (rand() % 3 ? 40 : 400), kept = 0;
        for (size_t at = 0; at < sizes[i]; at++)
            CHECK(blocks[i][at] == i);
        if (action == 0) {
            blocks[i] = realloc(blocks[i], size);
            kept = size < sizes[i] ? size : sizes[i];
        } else {
            free(blocks[i]);
            blocks[i] = action == 1 ? aligned_alloc(32, size) : malloc(size);
            CHECK(action != 1 || (uintptr_t)blocks[i] % 32 == 0);
        }
        CHECK(blocks[i]);
        memset(blocks[i] + kept, i, size - kept);
        sizes[i] = size;
    }
    CHECK(!malloc(HIDDEN(size_t, SIZE_MAX - 3)) && !calloc(HIDDEN(size_t, SIZE_MAX / 2), 3));
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    char *zeros = calloc(50, 4);
    CHECK(zeros && !zeros[0] && !memcmp(zeros, zeros + 1, 199));
}
