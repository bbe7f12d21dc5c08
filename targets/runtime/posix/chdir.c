#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include "../system/system.h"

int chdir(const char *path)
{
    return checked(__sys_chdir(path));
}

char *getcwd(char *buffer, size_t size)
{
    char *allocated = NULL;
    if (!buffer && !(buffer = allocated = malloc(size = size ? size : PATH_MAX)))
        return NULL;
    if (checked(size ? __sys_getcwd(buffer, size) : -EINVAL) >= 0)
        return buffer;
    free(allocated);
    return NULL;
}
