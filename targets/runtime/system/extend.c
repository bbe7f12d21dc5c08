#include "../start/start.h"
#include "system.h"

/* What the heap leaves free below the stack. */
#define STACK_MARGIN (sizeof(void *) == 2 ? 1024 : 65536)

char *__break;

char *__sys_extend(size_t size)
{
    if (!__break) {
#if defined __TILECC_HOST_BRK__
        __break = (char *)HOST(BRK, 0, 0, 0, 0, 0);
#elif defined __TILECC_START_BLOCKS__
        __break = __blocks_end();
#else
        __break = __heap_start;
#endif
    }
    char *start = __break;
    uintptr_t end = (uintptr_t)start + size;
    if (end < size)
        return NULL;
#if defined __TILECC_HOST_BRK__
    if (size && (uintptr_t)HOST(BRK, end, 0, 0, 0, 0) != end)
        return NULL;
#elif defined __TILECC_HEAP_END__
    if (size && end > __TILECC_HEAP_END__)
        return NULL;
#else
    char on_stack;
    if (size && end > (uintptr_t)&on_stack - STACK_MARGIN)
        return NULL;
#endif
    __break = (char *)end;
    return start;
}
