int printf(const char *, ...);
#define LIMIT 1
#define LIMIT 2 // warning: redefined
enum colour { RED, GREEN };
long day = 24 * 60 * 60; // warning: 86400, does not fit
long bit = 1 << 16; // warning: only 16 bits
int narrow = 100000; // warning: changes 100000
unsigned all = -1, top = 1 << 15, guarded = sizeof(int) > 2 ? 1 << 20 : 0;
static int idle(void) { return 0; } // warning: never used

int *check(int x, long y, enum colour colour, const char *text)
{
    int unused; // warning: never used
    int unset;
    char *writable = text; // warning: discards a qualifier
    printf("%d %ld %s %*c%%\n", x, y, text, x, 'a');
    printf("%d\n", y); // warning: `%d` takes `int`, but this has type `long`
    printf("%s %s\n", writable); // warning: no argument
    undeclared(x); // warning: without a declaration
    x == 1; // warning: no effect
    x = unset; // warning: never set
    if (x = *text) // warning: used as a condition
        return &x; // warning: address of a local
    if (x & 1 == 0) // warning: `==` is applied before
        return x; // warning: pointer from an integer
    if (x < 40000) // warning: always gives the same result
        return &y + x; // warning: incompatible pointer
    switch (colour) { case RED: x /= 2; } // warning: does not handle `GREEN`
#pragma GCC diagnostic ignored "-Wdiv-by-zero"
    x /= 0;
} // warning: without returning a value
