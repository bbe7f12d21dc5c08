/* Calls that the compiler replaces by something cheaper. */
#include <math.h>
#include <stdio.h>

static inline int is_known(int number) { return __builtin_constant_p(number * 2 + 1); }

/* It must not become a call of itself. */
float truncf(float number) { return trunc(number); }

int main(void)
{
    volatile int unknown = 3;
    volatile float single = -2.5f;
    int copy = unknown;
    char sized[__builtin_constant_p(copy) ? 1 : 2];
    if (is_known(unknown) || __builtin_constant_p(copy++) || copy != 3 || sizeof sized != 2)
        return 1;
#ifdef __OPTIMIZE__
    if (!is_known(4))
        return 2;
#endif
    if (floor(single) != -3 || ceil(single) != -2 || round(single) != -3 || rint(single) != -2)
        return 3;
    if (truncf(single) != -2)
        return 4;

    printf("a line\n");
    printf("%s", "100%\n");
    printf("%s\n", unknown ? "either" : "or");
    printf("%c", 'x');
    printf("%s", "");
    printf("%%\n");
    fprintf(stdout, "no end");
    fprintf(stdout, "%s", " of line");
    fprintf(stdout, "\n");
    return printf("counted\n") - 8;
}
