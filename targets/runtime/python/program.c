/* The start of a program, and its end after an error. */
#include <stdio.h>
#include <stdlib.h>
#include "../system/system.h"
#include "python.h"

/* Stack for the library's own frames. */
#define LIBRARY_STACK (sizeof(void *) == 2 ? 512 : 32768)

uintptr_t __py_stack_limit;
size_t __py_stack_margin;
const char *__py_file;

/* `frames` is the most stack that compiled code uses between two checks. */
void __py_start(const char *file, size_t frames)
{
    char here;
    uintptr_t heap = (uintptr_t)__sys_extend(0);
    __py_file = file;
    /* The margin stays 0 where the stack does not grow towards the heap. */
    if ((uintptr_t)&here > heap) {
        size_t room = (uintptr_t)&here - heap;
        __py_stack_margin = (frames < room / 2 ? frames : room / 2) + LIBRARY_STACK;
        __py_stack_limit = heap + __py_stack_margin;
    }
}

char *__py_digits(char *end, uint64_t number)
{
    for (; number > SIZE_MAX; number /= 10)
        *--end = '0' + number % 10;
    size_t rest = number;
    do
        *--end = '0' + rest % 10;
    while (rest /= 10);
    return end;
}

void __py_fail(const char *cause, size_t line)
{
    char digits[21];
    digits[20] = 0;
    const char *pieces[] = {"error: ", __py_file, ":", __py_digits(digits + 20, line), ": ", cause, "\n"};
    fflush(stdout);
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++)
        fputs(pieces[i], stderr);
    exit(1);
}
