/* What code that was compiled with -n calls. */
#include <stdio.h>
#include <stdlib.h>

void __null_dereferenced(const char *file, unsigned long line)
{
    fflush(stdout);
    fprintf(stderr, "null pointer dereferenced @%s:%lu\n", file, line);
    abort();
}
