/* A failed check prints its line and ends the program with status 1. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void fail_at(int line)
{
    char digits[8], *at = digits + sizeof digits;
    *--at = 0;
    for (; line; line /= 10)
        *--at = '0' + line % 10;
    puts("failed at line");
    puts(at);
    exit(1);
}

#define CHECK(condition) ((condition) ? (void)0 : fail_at(__LINE__))
#define SAME(a, b) CHECK(!strcmp(a, b))

/* The same value, out of the optimizer's sight. */
#define HIDDEN(type, value) (*(type volatile[]){value})
