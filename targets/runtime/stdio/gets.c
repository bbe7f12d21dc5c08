#include <stdio.h>

/* Gone from C11, but older programs call it. */
char *gets(char *text)
{
    char *at = text;
    int c;
    while ((c = getchar()) != EOF && c != '\n')
        *at++ = c;
    if (c == EOF && at == text)
        return NULL;
    *at = 0;
    return text;
}
