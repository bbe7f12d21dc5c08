#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include "../system/system.h"

static void say(const char *text)
{
    __sys_write(2, text, strlen(text));
}

/* Avoids stdio, so that an assertion adds little to a program. */
void __assert_fail(const char *condition, const char *file, unsigned line, const char *function)
{
    char digits[12], *at = digits + sizeof digits;
    *--at = 0;
    do
        *--at = '0' + line % 10;
    while (line /= 10);
    const char *parts[] = {file, ":", at, ": ", function, ": assertion failed: ", condition, "\n"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        say(parts[i]);
    abort();
}
