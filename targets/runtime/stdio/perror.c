#include <string.h>
#include "stream.h"

void perror(const char *context)
{
    const char *message = strerror(errno);
    if (context && *context) {
        fputs(context, stderr);
        fputs(": ", stderr);
    }
    fputs(message, stderr);
    fputs("\n", stderr);
}
