/* What surrounds every call of setjmp. The side stack itself is linked only if something uses it. */
#include "side_stack.h"

uintptr_t __side_stack_depth;
void (*__side_stack_pop)(void);

void *__side_stack_mark(void)
{
    return (void *)__side_stack_depth;
}

void __side_stack_release(void *mark)
{
    if (__side_stack_pop)
        while (__side_stack_depth > (uintptr_t)mark)
            __side_stack_pop();
}
