/* Pointers, arrays of fixed and variable length, and alloca. */
#include "../library/check.h"
#include <alloca.h>
#include <stdint.h>

static int diagonal(int n, int matrix[n][n])
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += matrix[i][i];
    return sum + sizeof *matrix / sizeof **matrix;
}

static char odd[3] = "x", arena[17];

int main(void)
{
    /* A large array can hold any type. */
    if (odd[(volatile int){0}]++ != 'x' || (volatile __UINTPTR_TYPE__){(__UINTPTR_TYPE__)arena} % _Alignof(long long))
        return 100;
    struct { char bytes[3]; } odd[5], *last = &odd[4];
    int grid[2][3] = {1, 2, 3, 4, 5, 6}, (*row)[3] = grid;
    CHECK(last - odd == 4 && odd - last == -4 && last[-1].bytes == odd[3].bytes && odd < last);
    CHECK((*++row)[1] == 5 && 2[grid[0]] == 3 && (void *)(&grid + 1) == &grid[1][3]);

    int n = HIDDEN(int, 3);
    typedef int square[n][n];
    n++;
    square matrix;
    for (int i = 0; i < 9; i++)
        matrix[i / 3][i % 3] = i;
    CHECK(sizeof matrix == 9 * sizeof(int) && diagonal(3, matrix) == 15 && &matrix[2] - matrix == 2);
    CHECK(sizeof(char[n++]) == 4 && n == 5);

    struct { char tag; short items[n]; long last; unsigned flag : 1; } first, second;
    first.items[n - 1] = 7, first.last = 8, first.flag = 1, second = first;
    CHECK(second.items[4] == 7 && second.last == 8 && second.flag && sizeof first > 11 + sizeof(long));
    CHECK(sizeof(union { char a[n]; char b[2]; }) == 5);

    /* Together these would not fit in a 16-bit machine, unless each is freed. */
    for (int round = 0; round < 200; round++) {
        char block[HIDDEN(int, 1000)];
        block[999] = round;
        if (round % 2)
            continue;
        CHECK(block[999] == (char)round);
    }

    char *pieces[3];
    for (int i = 0; i < 3; i++)
        *(pieces[i] = alloca(10)) = i;
    CHECK(*pieces[0] == 0 && *pieces[2] == 2);
    _Alignas(32) char aligned[2];
    CHECK(HIDDEN(uintptr_t, (uintptr_t)aligned) % 32 == 0);
}
