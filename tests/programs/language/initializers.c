/* Initializers, static and automatic, and compound literals. */
#include "../library/check.h"
#include <stddef.h>

struct entry { int key; char text[4]; int pair[2]; };

#define TABLE {1, "one", 2, 3, [2].pair[1] = 4, 5, {"fi"}, [1] = {.text = "x", 6}, [0].pair = {7}}
static struct entry table[] = TABLE;
static int ranges[] = {[1 ... 3] = 7, 8, [2] = 9}, *inside = &ranges[3] - 1, *literal = (int[]){4, 5};
static const char *const names[] = {"a" "b", &"xyz"[1]}, exact[3] = "abc", braced[] = {"de"};
static const int limit = 3, twice = limit * 2;
static wchar_t wide[] = L"\u20ac" "x";
static void *self = &self;

static void check_table(const struct entry *entries)
{
    CHECK(entries[0].key == 1 && entries[0].pair[0] == 7 && entries[0].pair[1] == 0);
    CHECK(entries[1].key == 0 && entries[1].pair[0] == 6 && entries[2].pair[1] == 4 && entries[3].key == 5);
    SAME(entries[3].text, "fi");
}

static int calls;
static int count(void) { return ++calls; }

int main(void)
{
    struct entry local[] = TABLE;
    CHECK(sizeof table == 4 * sizeof *table && sizeof local == sizeof table);
    check_table(table), check_table(local);
    CHECK(sizeof ranges == 5 * sizeof(int) && !ranges[0] && *inside == 9 && ranges[3] == 7 && literal[1] == 5);
    SAME(names[0], "ab"), SAME(names[1], "yz");
    CHECK(exact[2] == 'c' && sizeof braced == 3 && twice == 6 && wide[0] == 0x20ac && self == &self);

    int once[4] = {[0 ... 2] = count()};
    CHECK(calls == 1 && once[2] == 1 && once[3] == 0);
    for (int round = 0; round < 2; round++) {
        char buffer[20] = "hi";
        struct entry partial = {round, .pair[1] = count()}, nested[2] = {partial, [0].key = 9};
        int *fresh = (int[12]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
        CHECK(!buffer[19] && !partial.pair[0] && nested[0].key == 9 && !nested[1].key);
        CHECK(fresh[9] == 10 && !fresh[11]);
        buffer[19] = partial.pair[0] = fresh[9] = fresh[11] = 1;
    }
}
