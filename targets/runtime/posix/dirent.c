#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include "../system/system.h"

struct __directory {
    int fd;
    struct dirent entry;
#ifdef __TILECC_HOST_CALLS__
    size_t next, end;
    uint64_t records[64];
#endif
};

DIR *opendir(const char *path)
{
    int fd = checked(__sys_open(path, O_RDONLY, 0));
    if (fd < 0)
        return NULL;
    struct stat status;
    DIR *directory = NULL;
    if (__sys_fstat(fd, &status) || !S_ISDIR(status.st_mode))
        errno = ENOTDIR;
    else if ((directory = calloc(1, sizeof *directory)))
        directory->fd = fd;
    if (!directory)
        __sys_close(fd);
    return directory;
}

struct dirent *readdir(DIR *directory)
{
#ifdef __TILECC_HOST_CALLS__
    char *records = (char *)directory->records;
    if (directory->next == directory->end) {
        long got = checked(HOST(GETDENTS, directory->fd, records, sizeof directory->records, 0, 0));
        if (got <= 0)
            return NULL;
        directory->next = 0;
        directory->end = got;
    }
    struct __host_dirent *record = (struct __host_dirent *)(records + directory->next);
    directory->next += record->length;
    directory->entry.d_ino = record->inode;
    directory->entry.d_type = record->type;
    strncpy(directory->entry.d_name, record->name, sizeof directory->entry.d_name - 1);
#else
    if (checked(__sys_read_directory(directory->fd, &directory->entry)) <= 0)
        return NULL;
#endif
    return &directory->entry;
}

void rewinddir(DIR *directory)
{
    __sys_seek(directory->fd, 0, SEEK_SET);
#ifdef __TILECC_HOST_CALLS__
    directory->next = directory->end = 0;
#endif
}

int closedir(DIR *directory)
{
    int fd = directory->fd;
    free(directory);
    return checked(__sys_close(fd));
}
