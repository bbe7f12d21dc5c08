#include <stdlib.h>
#include "../system/system.h"
#include "start.h"

void (*__exit_handlers)(void);
void (*__exit_flush)(void);

void exit(int status)
{
    if (__exit_handlers)
        __exit_handlers();
    for (void (*const *entry)(void) = __fini_array_end; entry > __fini_array_start;)
        (*--entry)();
    if (__exit_flush)
        __exit_flush();
    __sys_exit(status);
}
