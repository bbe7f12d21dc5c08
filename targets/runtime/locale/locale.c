/* There is one locale. Its multibyte characters are UTF-8. */
#include <limits.h>
#include <locale.h>
#include <string.h>

char *setlocale(int category, const char *name)
{
    int known = !name || !*name || !strcmp(name, "C") || !strcmp(name, "POSIX") ||
                !strcmp(name, "C.UTF-8");
    return known && (unsigned)category <= LC_ALL ? "C" : NULL;
}

struct lconv *localeconv(void)
{
    static struct lconv conventions = {
        ".", "", "", "", "", "", "", "", "", "",
        CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX,
        CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX,
    };
    return &conventions;
}
