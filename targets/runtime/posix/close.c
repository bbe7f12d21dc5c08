#include <unistd.h>
#include "../system/system.h"

int close(int fd)
{
    return checked(__sys_close(fd));
}
