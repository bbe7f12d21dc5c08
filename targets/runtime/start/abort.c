#include <signal.h>
#include <stdlib.h>
#include "../system/system.h"
#include "start.h"

void (*__abort_signal)(void);

/* The emulator looks for this name on the stack, to tell whether to print a backtrace. */
__attribute__((noinline)) void abort(void)
{
    if (__abort_signal)
        __abort_signal();
    /* What was printed before a failure helps to find it. */
    if (__exit_flush)
        __exit_flush();
    __sys_exit(128 + SIGABRT);
}
