#include "stream.h"

int remove(const char *path)
{
    int result = __sys_unlink(path, 0);
    return checked(result == -EISDIR ? __sys_unlink(path, 1) : result);
}

int rename(const char *from, const char *to)
{
    return checked(__sys_rename(from, to));
}
