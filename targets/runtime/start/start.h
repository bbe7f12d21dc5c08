/* What start-up and exit share. Each hook stays null unless the part that needs it is used, so
 * the optimizer drops its test from every other program. */
#ifndef START_START_H
#define START_START_H

#include <stddef.h>

extern void (*__exit_handlers)(void); /* set by atexit */
extern void (*__exit_flush)(void);    /* set by buffered output */
extern void (*__abort_signal)(void);  /* set by signal */

#ifdef __TILECC_START_BLOCKS__
extern char *__blocks;
/* Pure in effect: each call writes the same vector to the same place. */
__attribute__((__pure__)) size_t __block_count(const char *block);
__attribute__((__pure__)) char **__block_vector(int environment);
/* The first byte after the blocks and their vectors. */
char *__blocks_end(void);
#define INITIAL_ENVIRONMENT __block_vector(1)
#else
extern char **__initial_environment;
#define INITIAL_ENVIRONMENT __initial_environment
#endif

#endif
