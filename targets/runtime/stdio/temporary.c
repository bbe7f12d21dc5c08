#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include "stream.h"

#define PATTERN "/tmp/tmp.XXXXXX"
#define LETTERS 6
#define ATTEMPTS 1000

static void choose_letters(char *letters)
{
    static uint32_t state;
    struct timespec now;
    state = state * 1103515245 + 12345;
    if (__sys_clock(CLOCK_REALTIME, &now) == 0)
        state += now.tv_nsec;
    uint32_t bits = state;
    for (int i = 0; i < LETTERS; i++, bits /= 26)
        letters[i] = 'a' + bits % 26;
}

int mkstemp(char *pattern)
{
    size_t length = strlen(pattern);
    if (length < LETTERS || strcmp(pattern + length - LETTERS, "XXXXXX"))
        return checked(-EINVAL);
    int fd = -EEXIST;
    for (int i = 0; i < ATTEMPTS && fd == -EEXIST; i++) {
        choose_letters(pattern + length - LETTERS);
        fd = __sys_open(pattern, O_RDWR | O_CREAT | O_EXCL, 0600);
    }
    return checked(fd);
}

FILE *tmpfile(void)
{
    char path[] = PATTERN;
    int fd = mkstemp(path);
    if (fd < 0)
        return NULL;
    __sys_unlink(path, 0);
    FILE *stream = fdopen(fd, "w+");
    if (!stream)
        __sys_close(fd);
    return stream;
}

char *tmpnam(char *path)
{
    static char own[L_tmpnam];
    path = strcpy(path ? path : own, PATTERN);
    for (int i = 0; i < ATTEMPTS; i++) {
        choose_letters(path + sizeof PATTERN - 1 - LETTERS);
        if (__sys_access(path, 0) == -ENOENT)
            return path;
    }
    return NULL;
}
