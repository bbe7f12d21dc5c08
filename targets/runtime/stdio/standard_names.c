/* For programs that declare these themselves instead of including <stdio.h>. */
#include <stdio.h>

#undef stdin
#undef stdout
#undef stderr

FILE *const stdin = &__stdin;
FILE *const stdout = &__stdout;
FILE *const stderr = &__stderr;
