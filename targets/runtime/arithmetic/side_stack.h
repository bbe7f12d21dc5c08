#include <stdint.h>

/* The number of blocks, which also serves as a mark: one that is already passed releases nothing. */
extern uintptr_t __side_stack_depth;
/* Frees the latest block. It is null until there has been one. */
extern void (*__side_stack_pop)(void);
