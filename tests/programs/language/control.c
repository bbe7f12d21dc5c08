/* Loops, switches and jumps, with the order of evaluation that operators promise. */
#include "../library/check.h"

static int classify(long value)
{
    switch (value) {
    case -1: return 1;
    case 0: value = 5; /* falls through */
    case 1 ... 9: return value + 1;
    default: break;
    case 1000 ... 100000: return 3;
    }
    return 0;
}

static void unrolled_copy(char *to, const char *from, int count)
{
    int rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { *to++ = *from++;
    case 2:      *to++ = *from++;
    case 1:      *to++ = *from++;
            } while (--rounds);
    }
}

static int interpret(const char *code)
{
    static void *const steps[] = {&&stop, &&add, &&twice};
    int total = 0;
    goto *steps[(int)*code++];
add:
    total += 1;
    goto *steps[(int)*code++];
twice:
    total *= 2;
    goto *steps[(int)*code++];
stop:
    return total;
}

static int trace;
static int note(int digit) { return trace = trace * 10 + digit, digit; }
static int clobber(void) { return trace = 100, 1; }

int main(void)
{
    CHECK(classify(-1) == 1 && classify(0) == 6 && classify(9) == 10 && classify(70000) == 3 && !classify(10));
    char text[8] = "";
    unrolled_copy(text, "abcdefg", 5);
    SAME(text, "abcde");
    CHECK(interpret("\1\2\2\1") == 5);

    int sum = 0;
    for (int i = 0;; i++) {
        if (i % 2) continue;
        if (i > 6) break;
        do { if (i == 2) continue; sum += i; } while (0);
    }
    CHECK(sum == 10);
    goto inside;
    if (0) {
    inside:
        sum = 1;
    }
    CHECK(sum == 1);

    CHECK((note(1) && note(0) && note(2)) + 0 == 0 && (note(0) || note(3) || note(4)) && trace == 1003);
    trace = 0;
    CHECK((note(5) ?: note(6)) == 5 && trace == 5);
    trace += clobber();
    CHECK(trace == 101);
}
