#include <errno.h>
#include <string.h>

int strerror_r(int number, char *buffer, size_t size)
{
    const char *message = strerror(number);
    if (strlen(message) >= size)
        return ERANGE;
    strcpy(buffer, message);
    return 0;
}
