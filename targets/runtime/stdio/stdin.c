#include "stream.h"

/* A console is read a byte at a time, since reading ahead would wait for the user. */
#ifdef __TILECC_HOST_CALLS__
#define SIZE BUFSIZ
#else
#define SIZE 1
#endif

static unsigned char buffer[PUSHBACK + SIZE];

FILE __stdin = {
    .__buffer = buffer + PUSHBACK,
    .__size = SIZE,
    .__line_end = EOF,
    .__flags = READABLE,
};
