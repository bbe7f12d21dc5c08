/* Writes the counts of a file that was compiled with -b. */
#include <stdio.h>

/* Each line of `places` that ends in a blank gets the next count. */
void __write_counts(const char *places, const unsigned long *counts)
{
#ifdef __TILECC_HOST_CALLS__
    FILE *file = fopen("prof.out", "a");
    if (!file) {
        perror("prof.out");
        return;
    }
#else
    /* A file would be lost at exit. */
    FILE *file = stdout;
    fputc('\n', file);
#endif
    for (; *places; places++) {
        fputc(*places, file);
        if (places[0] == ' ' && places[1] == '\n')
            fprintf(file, "%lu", *counts++);
    }
#ifdef __TILECC_HOST_CALLS__
    fclose(file);
#endif
}
