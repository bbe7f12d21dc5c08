#include <ctype.h>
#include <stdlib.h>

int atoi(const char *text)
{
    while (isspace(*text))
        text++;
    char sign = *text;
    if (sign == '-' || sign == '+')
        text++;
    unsigned value = 0;
    while (isdigit(*text))
        value = value * 10 + (*text++ - '0');
    return sign == '-' ? -value : value;
}
