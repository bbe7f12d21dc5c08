#include <ctype.h>

int isgraph(int c)
{
    return (unsigned)c - '!' < 94;
}
