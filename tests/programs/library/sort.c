#include "check.h"

#define COUNT 150

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    static int values[COUNT];
    for (int shape = 0; shape < 5; shape++) {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            int shapes[] = {i, -i, 7, rand() % 100, i < COUNT / 2 ? i : COUNT - i};
            sum += values[i] = shapes[shape];
        }
        qsort(values, COUNT, sizeof *values, compare);
        for (int i = 0; i < COUNT; i++) {
            CHECK(i == 0 || values[i - 1] <= values[i]);
            CHECK(*(int *)bsearch(values + i, values, COUNT, sizeof *values, compare) == values[i]);
            sum -= values[i];
        }
        CHECK(sum == 0 && !bsearch(&(int){999}, values, COUNT, sizeof *values, compare));
    }
}
