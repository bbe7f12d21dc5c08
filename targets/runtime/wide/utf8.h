/* Multibyte text is always UTF-8. */
#ifndef WIDE_UTF8_H
#define WIDE_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* Writes up to 4 bytes and gives their count, or 0 if `code` is no character. */
size_t __utf8_encode(char *bytes, uint32_t code);

static inline int is_continuation(int byte)
{
    return (byte & 0xc0) == 0x80;
}

#endif
