#include <stdlib.h>
#include "stream.h"

ssize_t getdelim(char **restrict line, size_t *restrict size, int delimiter, FILE *restrict stream)
{
    size_t length = 0;
    if (!*line)
        *size = 0;
    for (int c; (c = fgetc(stream)) != EOF;) {
        if (length + 2 > *size) {
            size_t larger = length + length / 2 + 64;
            char *moved = length < PTRDIFF_MAX ? realloc(*line, larger) : NULL;
            if (!moved) {
                stream->__flags |= FAILED;
                return -1;
            }
            *line = moved;
            *size = larger;
        }
        (*line)[length++] = c;
        if (c == (unsigned char)delimiter)
            break;
    }
    if (!length)
        return -1;
    (*line)[length] = 0;
    return length;
}

ssize_t getline(char **restrict line, size_t *restrict size, FILE *restrict stream)
{
    return getdelim(line, size, '\n', stream);
}
