/* Calls: prototypes, old-style definitions, variadic functions and pointers to functions. */
#include "../library/check.h"
#include <setjmp.h>
#include <stdarg.h>

struct pair { char first; long second; };

static long add_up(const char *kinds, ...)
{
    va_list list, again;
    long total = 0;
    va_start(list, kinds);
    va_copy(again, list);
    for (; *kinds; kinds++)
        total += *kinds == 'i' ? va_arg(list, int)
               : *kinds == 'q' ? va_arg(list, long long)
               : *kinds == 'd' ? (long)va_arg(list, double) : va_arg(list, struct pair).second;
    total += va_arg(again, int);
    va_end(again);
    va_end(list);
    return total;
}

static double old_style(letter, scale, count)
float scale;
char letter;
int count;
{
    return letter * scale + count;
}

static signed char narrow(unsigned char a, short b, long long c, float d, char e) { return a + b + c + d + e; }
static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
static int (*choose(int which))(int) { return which ? factorial : abs; }

static jmp_buf escape;
static void dive(int depth) { depth ? dive(depth - 1) : longjmp(escape, 7); }

int main(void)
{
    CHECK(add_up("iqdp", (char)1, 20LL, 300.5f, (struct pair){1, 4000}) == 4322);
    CHECK(old_style(2, 1.5f, 4) == 7 && narrow(HIDDEN(int, 256 + 200), -1, 2, 3, 4) == -48);
    CHECK(choose(1)(5) == 120 && (**choose(0))(-3) == 3);

    volatile int passes = 0;
    int result = setjmp(escape);
    if (passes++ == 0)
        dive(3);
    CHECK(result == 7 && passes == 2);
    SAME(__func__, "main");
}
