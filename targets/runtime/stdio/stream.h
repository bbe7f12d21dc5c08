/* Streams.
 *
 * A stream is reading (`__read` is not null), writing (`__write` is not null) or neither, so getc
 * and putc need only compare two pointers. A buffer has PUSHBACK spare bytes before it. A stream
 * with no buffer can only write. `__line_end` is the byte that flushes, or EOF.
 *
 * With no host, the standard streams are the bare console: putchar, puts, printf and getchar go
 * straight to it until something sets the hooks below.
 */
#ifndef STDIO_STREAM_H
#define STDIO_STREAM_H

#include <stdio.h>
#include "../start/start.h"
#include "../system/system.h"

enum {
    READABLE = 1,
    WRITABLE = 2,
    APPENDING = 4,
    AT_END = 8,
    FAILED = 16,
    UNBUFFERED = 32,
    MAYBE_TERMINAL = 64, /* if it is, buffer by lines */
    ALLOCATED = 128,
    BYTE_ORIENTED = 256,
    WIDE_ORIENTED = 512,
};

#define PUSHBACK 8

/* The streams that fopen made. */
extern FILE *__streams;

/* Gives the number of bytes written, which is less than `count` only after an error. */
size_t __stream_write(FILE *stream, const void *data, size_t count);
size_t __stream_write_through(FILE *stream, const void *data, size_t count);
/* Writes out what is pending, and leaves the stream not writing. Gives 0 or EOF. */
int __stream_drain(FILE *stream);
void __stream_drain_all(void);
/* Makes the stream ready to read, or gives 0. */
int __stream_start_reading(FILE *stream);
/* Reads from the file itself. Gives 0 after setting AT_END or FAILED. */
size_t __stream_read_through(FILE *stream, void *data, size_t count);
/* The next byte without taking it, or EOF. */
int __stream_look(FILE *stream);
/* The stream flags for a mode string, or 0; stores the flags for open. */
unsigned __stream_mode(const char *mode, int *open_flags);

#ifdef __TILECC_HOST_CALLS__
#define BUFFERS_IN_USE 1
#define use_buffers() ((void)0)
#define route_stdin() ((void)0)
#define route_stdout() ((void)0)

static inline size_t write_stdout(const char *text, size_t count)
{
    return __stream_write(stdout, text, count);
}
#else
extern char __buffers_in_use;
extern int (*__stdin_reader)(FILE *);
extern size_t (*__stdout_writer)(FILE *, const void *, size_t);

#define BUFFERS_IN_USE __buffers_in_use
#define use_buffers() (__buffers_in_use = 1)
#define route_stdin() (__stdin_reader = fgetc)
#define route_stdout() (__stdout_writer = __stream_write)

static inline size_t write_stdout(const char *text, size_t count)
{
    if (__stdout_writer)
        return __stdout_writer(stdout, text, count);
    __console_write(text, count);
    return count;
}
#endif

#endif
