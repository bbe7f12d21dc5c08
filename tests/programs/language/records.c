/* Structs and unions: layout, copying, bit-fields and packing. */
#include "../library/check.h"
#include <stddef.h>

struct point { short x; long y; char name[3]; };
struct shape { int kind; union { struct { char width, height; }; long radius; }; };
struct flags { unsigned ready : 1; signed level : 4; unsigned : 0; unsigned long count : 20; _Bool on : 1; };
struct __attribute__((packed)) wire { char tag; long value; unsigned low : 3; unsigned long long wide : 63; };
#pragma pack(push, 1)
struct header { char tag; short length; };
#pragma pack(pop)
struct counted { int count; char items[]; };

_Static_assert(offsetof(struct wire, value) == 1 && sizeof(struct wire) == 10 + sizeof(long), "packed");
_Static_assert(sizeof(struct header) == 3 && sizeof(struct counted) == sizeof(int), "sizes");
_Static_assert((size_t)&((struct point *)0)->name[2] == offsetof(struct point, name) + 2, "offsets");

static struct flags preset = {1, -3, 0xABCDE, 1};
static struct counted three = {3, "abc"};

static struct point moved(struct point point, int by)
{
    point.x += by;
    return point;
}

static struct point swapped(const struct point *point) { return (struct point){point->y, point->x}; }

int main(void)
{
    struct point start = {1, 2, "ab"}, end = moved(start, 5), copy;
    CHECK(start.x == 1 && end.x == 6 && moved(moved(end, 1), 1).x == 8 && moved(end, 0).name[1] == 'b');
    end = swapped(&end);
    CHECK(end.x == 2 && end.y == 6 && (copy = end = start).y == 2 && (HIDDEN(int, 0) ? end : copy).x == 1);

    struct shape box = {1, {{2, 3}}};
    CHECK(box.height == 3 && three.items[2] == 'c');

    CHECK(preset.ready && preset.level == -3 && preset.count == 0xABCDE && preset.on);
    CHECK((preset.level = HIDDEN(int, 9)) == -7 && preset.ready++ == 1 && !preset.ready && preset.ready - 1 < 0);
    preset.count += 0x60000, preset.on = 2;
    CHECK(preset.count == 0x0BCDE && preset.level == -7 && preset.on == 1);

    struct wire wire = {1, -2, 5, 0x7123456789ABCDEF};
    wire.value *= 3, wire.wide += 0x1000000000000000;
    CHECK(wire.tag == 1 && wire.value == -6 && wire.low == 5 && wire.wide == 0x0123456789ABCDEF);

    union { unsigned short whole; unsigned char bytes[2]; } word = {0x0102};
    CHECK(word.bytes[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__] == 2);
}
