/* Text read with one byte of look-ahead, from a string or a stream. */
#ifndef NUMBER_SOURCE_H
#define NUMBER_SOURCE_H

#include <stdint.h>
#include <stdio.h>

struct source {
    unsigned char **cursor;
    int (*look)(FILE *); /* gives the byte at the cursor or EOF; null for a string */
    FILE *stream;
    size_t count;    /* characters taken */
    size_t limit;    /* the count at which input seems to end */
    size_t accepted; /* the count after the longest valid number so far */
    int wide;        /* whether characters are UTF-8 sequences, not bytes */
};

static inline int peek(struct source *source)
{
    if (source->count == source->limit)
        return EOF;
    if (source->look)
        return source->look(source->stream);
    return **source->cursor ? **source->cursor : EOF;
}

static inline void advance(struct source *source)
{
    ++*source->cursor;
    source->count++;
}

/* Reads a float (24 bits of precision) or a double (53), and gives its bits. Sets `accepted` if
 * there was one, and errno if it was out of range. */
uint64_t __parse_float(struct source *source, int precision);

#endif
