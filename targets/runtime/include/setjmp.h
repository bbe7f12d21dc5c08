#ifndef _SETJMP_H
#define _SETJMP_H

typedef void *jmp_buf[__TILECC_JMP_BUF_WORDS__];
typedef jmp_buf sigjmp_buf;

int setjmp(jmp_buf) __attribute__((__returns_twice__));
_Noreturn void longjmp(jmp_buf, int);

/* No signal is ever blocked, so there is no mask to save. */
#define setjmp setjmp
#define _setjmp setjmp
#define _longjmp longjmp
#define sigsetjmp(buffer, save_mask) setjmp(buffer)
#define siglongjmp longjmp

#endif
