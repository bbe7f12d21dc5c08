#include <stdio.h>
#include <stdlib.h>

static int is_safe(const long *columns, long row, long column)
{
    for (long other = 0; other < row; other++) {
        long shift = columns[other] - column;
        if (shift == 0 || shift == row - other || shift == other - row)
            return 0;
    }
    return 1;
}

static long solutions(long *columns, long row, long n)
{
    if (row == n)
        return 1;
    long count = 0;
    for (long column = 0; column < n; column++) {
        if (is_safe(columns, row, column)) {
            columns[row] = column;
            count = count + solutions(columns, row + 1, n);
        }
    }
    return count;
}

int main(void)
{
    for (long n = 1; n < 11; n++) {
        long *columns = malloc(n * sizeof(long));
        printf("%ld\n", solutions(columns, 0, n));
        free(columns);
    }
}
