/* The contract between the C library and a machine description.
 *
 * A description defines some of these macros:
 *   __TILECC_HOST_CALLS__       files, time and exit go through __host_call; without it the
 *                               machine has only a console, and files live in memory
 *   __TILECC_HOST_BRK__         the heap comes from __HOST_BRK, not from below the stack
 *   __TILECC_UNICODE_CONSOLE__  the console takes and gives code points, and 4 at end of input
 *   __TILECC_HEAP_END__         the address where the heap ends, if not below the stack
 *   __TILECC_BYTE_OUTPUT__      the port has __byte_put, which becomes /dev/bytes
 *   __TILECC_START_BLOCKS__     crt0 calls __start_blocks
 *   __TILECC_UNALIGNED__        words can be read and written at any address
 *   __TILECC_JMP_BUF_WORDS__    the size of jmp_buf in pointers (always defined)
 *
 * Every port supplies crt0, `int setjmp(jmp_buf)` and `void longjmp(jmp_buf, int)`; longjmp turns
 * a value of 0 into 1. A routine of the port replaces the library's routine of the same name.
 */
#ifndef _TILECC_PORT_H
#define _TILECC_PORT_H

/* crt0 sets up the stack, copies data, clears bss, and calls one of these. Each runs the
 * constructors, main and exit. */
#if defined __TILECC_START_BLOCKS__
/* `blocks` points at: a size_t length, the NUL-terminated arguments, a size_t length, the
 * NUL-terminated NAME=value strings. It lies above all static data; the heap follows it. */
_Noreturn void __start_blocks(char *blocks);
#elif defined __TILECC_HOST_CALLS__
_Noreturn void __start_hosted(int argc, char **argv, char **envp);
#else
_Noreturn void __start_bare(void);
#endif

/* From the linker. Both tables are in order of rising priority; destructors run from the end. The
 * heap grows from __heap_start towards the stack. */
extern void (*const __init_array_start[])(void), (*const __init_array_end[])(void);
extern void (*const __fini_array_start[])(void), (*const __fini_array_end[])(void);
extern char __heap_start[];

/* From the port. */
#ifdef __TILECC_HOST_CALLS__
/* The services are listed in <tilecc/host.h>. */
__INTPTR_TYPE__ __host_call(int service, __INTPTR_TYPE__ a, __INTPTR_TYPE__ b, __INTPTR_TYPE__ c,
                            __INTPTR_TYPE__ d, __INTPTR_TYPE__ e);
#else
/* Writes one byte (0 to 255), or one code point on a Unicode console. */
void __console_put(unsigned c);
/* Waits for one byte and gives -1 at end of input. A Unicode console gives a code point, or 4. */
int __console_get(void);
_Noreturn void __halt(int status);
#ifdef __TILECC_BYTE_OUTPUT__
void __byte_put(unsigned byte);
#endif
#endif

#endif
