/* Signals come only from raise and abort. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include "start.h"

static void (*handlers[NSIG])(int);

static void signal_abort(void)
{
    if (handlers[SIGABRT] != SIG_DFL)
        raise(SIGABRT);
}

void (*signal(int number, void (*handler)(int)))(int)
{
    if (number <= 0 || number >= NSIG || number == SIGKILL) {
        errno = EINVAL;
        return SIG_ERR;
    }
    void (*previous)(int) = handlers[number];
    handlers[number] = handler;
    __abort_signal = signal_abort;
    return previous;
}

int raise(int number)
{
    if (number < 0 || number >= NSIG) {
        errno = EINVAL;
        return -1;
    }
    if (number == 0 || handlers[number] == SIG_IGN)
        return 0;
    if (handlers[number] == SIG_DFL)
        _Exit(128 + number);
    handlers[number](number);
    return 0;
}
