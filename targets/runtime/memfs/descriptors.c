/* Open files. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include "../stdio/stream.h"
#include "memfs.h"

#ifndef __TILECC_HOST_CALLS__
#define DESCRIPTORS (sizeof(void *) == 2 ? 20 : 256)

static struct open_file *table[DESCRIPTORS];

struct open_file *__memfs_file(int fd)
{
    return (unsigned)fd < DESCRIPTORS && !__memfs_start() ? table[fd] : NULL;
}

static ptrdiff_t read_file(int fd, void *buffer, size_t count)
{
    struct open_file *file = __memfs_file(fd);
    if (!file || (file->flags & O_ACCMODE) == O_WRONLY)
        return -EBADF;
    struct node *node = file->node;
    if (node->kind == CONSOLE)
        return __console_read(buffer, count);
    if (node->kind == DIRECTORY)
        return -EISDIR;
    if (node->kind == ZERO_DEVICE) {
        memset(buffer, 0, count);
        return count;
    }
    if ((unsigned long)file->position >= node->size)
        return 0;
    if (count > node->size - (size_t)file->position)
        count = node->size - file->position;
    memcpy(buffer, node->data + file->position, count);
    file->position += count;
    return count;
}

static ptrdiff_t write_file(int fd, const void *buffer, size_t count)
{
    struct open_file *file = __memfs_file(fd);
    if (!file || (file->flags & O_ACCMODE) == O_RDONLY)
        return -EBADF;
    struct node *node = file->node;
    if (node->kind == CONSOLE)
        __console_write(buffer, count);
#ifdef __TILECC_BYTE_OUTPUT__
    for (size_t i = 0; node->kind == BYTE_DEVICE && i < count; i++)
        __byte_put(((const unsigned char *)buffer)[i]);
#endif
    if (node->kind != REGULAR || !count)
        return count;
    if (file->flags & O_APPEND)
        file->position = node->size;
    unsigned long end = (unsigned long)file->position + count;
    if (end > SIZE_MAX || end > LONG_MAX)
        return -EFBIG;
    if (__memfs_resize(node, end > node->size ? end : node->size))
        return -ENOSPC;
    memcpy(node->data + file->position, buffer, count);
    file->position = end;
    return count;
}

static long seek_file(int fd, long offset, int whence)
{
    struct open_file *file = __memfs_file(fd);
    if (!file)
        return -EBADF;
    if (file->node->kind == CONSOLE)
        return -ESPIPE;
    long base = whence == SEEK_SET   ? 0
                : whence == SEEK_CUR ? file->position
                                     : (long)file->node->size;
    if ((unsigned)whence > SEEK_END || offset > LONG_MAX - base || base + offset < 0)
        return -EINVAL;
    return file->position = base + offset;
}

static int is_terminal(int fd)
{
    struct open_file *file = __memfs_file(fd);
    return file && file->node->kind == CONSOLE;
}

void __memfs_start_descriptors(struct node *console)
{
    static struct open_file standard;
    /* One descriptor too many, so that it is never freed. */
    standard = (struct open_file){console, 0, O_RDWR, 4};
    table[0] = table[1] = table[2] = &standard;
    __file_read = read_file;
    __file_write = write_file;
    __file_seek = seek_file;
    __file_is_terminal = is_terminal;
    use_buffers();
}

static int first_unused(void)
{
    for (int fd = 0; fd < (int)DESCRIPTORS; fd++)
        if (!table[fd])
            return fd;
    return -EMFILE;
}

int __memfs_open_node(struct node *node, int flags)
{
    int fd = first_unused();
    if (fd < 0)
        return fd;
    if (!(table[fd] = malloc(sizeof *table[fd])))
        return -ENOMEM;
    *table[fd] = (struct open_file){node, 0, flags, 1};
    node->users++;
    return fd;
}

int __sys_close(int fd)
{
    struct open_file *file = __memfs_file(fd);
    if (!file)
        return -EBADF;
    table[fd] = NULL;
    if (fd == 0)
        route_stdin();
    if (fd == 1)
        route_stdout();
    if (!--file->descriptors) {
        file->node->users--;
        __memfs_collect(file->node);
        free(file);
    }
    return 0;
}

int __sys_dup_to(int fd, int target)
{
    struct open_file *file = __memfs_file(fd);
    if (!file || (unsigned)target >= DESCRIPTORS)
        return -EBADF;
    file->descriptors++;
    __sys_close(target);
    table[target] = file;
    return target;
}

int __sys_dup(int fd)
{
    if (!__memfs_file(fd))
        return -EBADF;
    int target = first_unused();
    return target < 0 ? target : __sys_dup_to(fd, target);
}

int __sys_truncate(int fd, long size)
{
    struct open_file *file = __memfs_file(fd);
    if (!file)
        return -EBADF;
    if (size < 0 || file->node->kind != REGULAR || (file->flags & O_ACCMODE) == O_RDONLY)
        return -EINVAL;
    return (unsigned long)size > SIZE_MAX ? -EFBIG : __memfs_resize(file->node, size);
}
#endif
