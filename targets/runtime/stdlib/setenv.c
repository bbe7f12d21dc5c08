/* Replaced strings are never freed: the program may still hold what getenv gave it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_name(const char *name)
{
    if (name && *name && !strchr(name, '='))
        return 1;
    errno = EINVAL;
    return 0;
}

static int defines(const char *entry, const char *name, size_t length)
{
    return !strncmp(entry, name, length) && entry[length] == '=';
}

int unsetenv(const char *name)
{
    if (!is_name(name))
        return -1;
    char **kept = environ;
    if (!kept)
        return 0;
    for (char **entry = environ; *entry; entry++)
        if (!defines(*entry, name, strlen(name)))
            *kept++ = *entry;
    *kept = NULL;
    return 0;
}

int putenv(char *definition)
{
    static char **allocated;
    size_t length = strcspn(definition, "="), count = 0;
    if (!definition[length])
        return unsetenv(definition);
    for (; environ && environ[count]; count++) {
        if (defines(environ[count], definition, length)) {
            environ[count] = definition;
            return 0;
        }
    }
    char **larger = malloc((count + 2) * sizeof *larger);
    if (!larger)
        return -1;
    memcpy(larger, environ, count * sizeof *larger);
    larger[count] = definition;
    larger[count + 1] = NULL;
    free(allocated);
    environ = allocated = larger;
    return 0;
}

int setenv(const char *name, const char *value, int overwrite)
{
    if (!is_name(name))
        return -1;
    if (!overwrite && getenv(name))
        return 0;
    char *definition = malloc(strlen(name) + strlen(value) + 2);
    if (!definition)
        return -1;
    return putenv(strcat(strcat(strcpy(definition, name), "="), value));
}
