#include <ctype.h>
#include <strings.h>

int strncasecmp(const char *left, const char *right, size_t count)
{
    for (; count; count--, left++, right++) {
        int difference = tolower((unsigned char)*left) - tolower((unsigned char)*right);
        if (difference || !*left)
            return difference;
    }
    return 0;
}

int strcasecmp(const char *left, const char *right)
{
    return strncasecmp(left, right, (size_t)-1);
}
