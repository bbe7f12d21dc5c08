/* GNU C: statement expressions, nested functions, vectors and attributes. */
#include "../library/check.h"

#define LARGER(a, b) ({ __auto_type x = (a); typeof(b) y = (b); x > y ? x : y; })

static char log_text[8], *log_end = log_text;
static void record(char *letter) { *log_end++ = *letter; }
#define LOGGED(name, letter) char name __attribute__((cleanup(record))) = letter

static char scoped(void)
{
    LOGGED(outer, 'a');
    for (;;) {
        LOGGED(inner, 'b');
        break;
    }
    { LOGGED(last, 'c'); return log_text[0]; }
}

static int nested(int base)
{
    __label__ overflow;
    int total = 0;
    void add(int amount)
    {
        int scaled(void) { return amount * base; }
        if ((total += scaled()) > 100)
            goto overflow;
    }
    add(1), add(2);
    return total;
overflow:
    return -total;
}

static int started;
__attribute__((constructor)) static void start(void) { started = 1; }
int original(void) { return 4; }
int other_name(void) __attribute__((alias("original")));
extern int absent(void) __attribute__((weak));

typedef short lanes __attribute__((vector_size(8)));
typedef int byte_sized __attribute__((mode(QI)));

int main(void)
{
    int i = 1;
    CHECK(LARGER(i++, 0L) == 1 && i == 2 && sizeof(byte_sized) == 1);
    CHECK(scoped() == 'b' && nested(3) == 9 && nested(50) == -150);
    SAME(log_text, "bca");
    CHECK(started && other_name() == 4 && !absent);

    lanes a = {1, 2, 3, 4}, b = a * a + 1, mask = b > 5, reversed = __builtin_shuffle(a, (lanes){3, 2, 1, 0});
    CHECK(b[3] == 17 && mask[1] == 0 && mask[2] == -1 && reversed[0] == 4 && (long long)(a - a) == 0);
    __asm__ volatile("" : "+r"(i) : : "memory");
    long long wide = 3;
    __asm__("" : "=r"(wide) : "0"(wide + 1));
    CHECK(i == 2 && wide == 4);
}
