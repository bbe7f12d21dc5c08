#include <unistd.h>
#include "../system/system.h"

int unlink(const char *path)
{
    return checked(__sys_unlink(path, 0));
}
