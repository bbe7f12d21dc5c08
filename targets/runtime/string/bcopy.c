#include <string.h>
#include <strings.h>

int bcmp(const void *left, const void *right, size_t count)
{
    return memcmp(left, right, count);
}

void bcopy(const void *from, void *to, size_t count)
{
    memmove(to, from, count);
}

void bzero(void *to, size_t count)
{
    memset(to, 0, count);
}
