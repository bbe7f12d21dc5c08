#ifndef STDIO_SCAN_H
#define STDIO_SCAN_H

#include <stdarg.h>
#include "../number/source.h"

int __scan(struct source *source, const char *format, va_list arguments);

#endif
