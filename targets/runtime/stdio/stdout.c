#include "stream.h"

FILE *__streams;

#ifdef __TILECC_HOST_CALLS__
static unsigned char buffer[PUSHBACK + BUFSIZ];

FILE __stdout = {
    .__buffer = buffer + PUSHBACK,
    .__size = BUFSIZ,
    .__fd = 1,
    .__line_end = EOF,
    .__flags = WRITABLE | MAYBE_TERMINAL,
};
#else
char __buffers_in_use;
int (*__stdin_reader)(FILE *);
size_t (*__stdout_writer)(FILE *, const void *, size_t);

FILE __stdout = {.__fd = 1, .__line_end = EOF, .__flags = WRITABLE | UNBUFFERED};
#endif

FILE __stderr = {.__fd = 2, .__line_end = EOF, .__flags = WRITABLE | UNBUFFERED};
