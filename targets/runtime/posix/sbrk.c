#include <unistd.h>
#include "../system/system.h"

void *sbrk(intptr_t change)
{
    char *start = __sys_extend(change < 0 ? 0 : change);
    if (!start) {
        errno = ENOMEM;
        return (void *)-1;
    }
    if (change < 0)
        __break += change;
    return start;
}
