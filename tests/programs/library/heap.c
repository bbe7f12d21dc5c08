#include <stdint.h>

#include "check.h"

#define BLOCKS 24

int main(void)
{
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
