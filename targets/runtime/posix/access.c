#include <unistd.h>
#include "../system/system.h"

int access(const char *path, int mode)
{
    return checked(__sys_access(path, mode));
}
