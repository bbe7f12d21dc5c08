/* The C half of start-up. */
#include <stdlib.h>
#include <tilecc/port.h>
#include "start.h"

int main(int argc, char **argv, char **envp);

static void construct(void)
{
    for (void (*const *entry)(void) = __init_array_start; entry < __init_array_end; entry++)
        (*entry)();
}

#if defined __TILECC_START_BLOCKS__
char *__blocks;

void __start_blocks(char *blocks)
{
    __blocks = blocks;
    construct();
    exit(main(__block_count(blocks), __block_vector(0), __block_vector(1)));
}
#else
char **__initial_environment;

#ifdef __TILECC_HOST_CALLS__
void __start_hosted(int argc, char **argv, char **envp)
{
    __initial_environment = envp;
    construct();
    exit(main(argc, argv, envp));
}
#else
void __start_bare(void)
{
    static char *none[1];
    construct();
    exit(main(0, none, none));
}
#endif
#endif
