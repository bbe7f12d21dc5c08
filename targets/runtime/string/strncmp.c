#include <string.h>

int strncmp(const char *left, const char *right, size_t count)
{
    const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;
    for (; count; count--, a++, b++)
        if (*a != *b || !*a)
            return *a - *b;
    return 0;
}
