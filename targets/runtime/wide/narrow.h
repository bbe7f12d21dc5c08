/* The wide functions that parse or format work through the narrow ones, on UTF-8. */
#ifndef WIDE_NARROW_H
#define WIDE_NARROW_H

#include <wchar.h>

/* A copy on the heap, or null with errno set. */
char *__narrow_copy(const wchar_t *text);

#endif
