#include "stream.h"

char *fgets(char *restrict text, int size, FILE *restrict stream)
{
    if (size <= 0)
        return NULL;
    char *at = text;
    for (char *last = text + size - 1; at != last;) {
        int c = fgetc(stream);
        if (c == EOF) {
            if (at == text || !(stream->__flags & AT_END))
                return NULL;
            break;
        }
        *at++ = c;
        if (c == '\n')
            break;
    }
    *at = 0;
    return text;
}
