#include <string.h>

int strcmp(const char *left, const char *right)
{
    const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;
    while (*a == *b && *a)
        a++, b++;
    return *a - *b;
}
