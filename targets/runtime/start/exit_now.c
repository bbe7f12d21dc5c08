#include <stdlib.h>
#include <unistd.h>
#include "../system/system.h"

void _Exit(int status)
{
    __sys_exit(status);
}

void _exit(int status)
{
    __sys_exit(status);
}
