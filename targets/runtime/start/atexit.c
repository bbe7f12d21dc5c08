#include <stdlib.h>
#include "start.h"

#define HANDLER_LIMIT (sizeof(void *) == 2 ? 32 : 128)

struct handlers {
    size_t count;
    void (*list[HANDLER_LIMIT])(void);
};

static struct handlers normal, quick;

static int add(struct handlers *handlers, void (*handler)(void))
{
    if (handlers->count == HANDLER_LIMIT)
        return -1;
    handlers->list[handlers->count++] = handler;
    return 0;
}

static void run(struct handlers *handlers)
{
    while (handlers->count)
        handlers->list[--handlers->count]();
}

static void run_normal(void)
{
    run(&normal);
}

int atexit(void (*handler)(void))
{
    __exit_handlers = run_normal;
    return add(&normal, handler);
}

int at_quick_exit(void (*handler)(void))
{
    return add(&quick, handler);
}

void quick_exit(int status)
{
    run(&quick);
    _Exit(status);
}
