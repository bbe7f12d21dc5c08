#include <ctype.h>

#include "check.h"

static unsigned char area[176];

static void fill(void)
{
    for (size_t i = 0; i < sizeof area; i++)
        area[i] = i + 1;
}

/* Whether the area is as filled, except for `count` bytes at `to` that came from `from`. */
static int moved(size_t to, size_t from, size_t count)
{
    for (size_t i = 0; i < sizeof area; i++)
        if (area[i] != (i >= to && i < to + count ? i - to + from : i) + 1)
            return 0;
    return 1;
}

int main(void)
{
    for (size_t count = 0; count < 84; count += 1 + count / 20) {
        fill();
        CHECK(memchr(area, count + 1, sizeof area) == area + count);
        CHECK(!memchr(area, count + 1, count));
        CHECK(memcpy(area + 1, area + 90, count) == area + 1 && moved(1, 90, count));
        CHECK(!memcmp(area + 1, area + 90, count) && memcmp(area + 1, area + 90, count + 1) < 0);
        fill();
        CHECK(memmove(area + 3, area, count) == area + 3 && moved(3, 0, count));
        fill();
        CHECK(memmove(area, area + 3, count) == area && moved(0, 3, count));
        memset(area, 0, sizeof area);
        memset(area + 1, 0x80, count);
        CHECK(!area[0] && strlen((char *)area + 1) == count);
    }

    char text[16];
    const char *sample = HIDDEN(char *, "aabaac");
    CHECK(strcmp("\x80", sample) > 0 && !strncmp(sample, "aabx", 3));
    CHECK(strstr(sample, "aac") == sample + 3 && !strstr(sample, "acd"));
    CHECK(strchr(sample, 0) == sample + 6 && strrchr(sample, 'a') == sample + 4);
    CHECK(strspn(sample, "ab") == 5 && strcspn(sample, "cb") == 2);
    SAME(strncat(strncpy(text, sample, sizeof text), sample, 2), "aabaacaa");
    SAME(strtok(text, "a"), "b");
    SAME(strtok(NULL, "a"), "c");
    CHECK(!strtok(NULL, "a"));

    int letters = 0, marks = 0, spaces = 0;
    for (int c = EOF; c < 256; c++) {
        letters += isalpha(c) != 0;
        marks += ispunct(c) != 0;
        spaces += isspace(c) != 0;
    }
    CHECK(letters == 52 && marks == 32 && spaces == 6);
}
