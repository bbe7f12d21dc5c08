/* A program's own putchar may stand on the library's printf. */
#include <stdio.h>

static int calls;

int (putchar)(int c)
{
    calls++;
    printf("%c", c);
    return c;
}

int main(void)
{
    putchar('\n');
    printf("\n");
    return calls - 1;
}
