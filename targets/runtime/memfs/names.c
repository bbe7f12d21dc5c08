/* The calls that ask about names or change them. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include "memfs.h"

#ifndef __TILECC_HOST_CALLS__
static int find_existing(const char *path, struct place *place)
{
    int error = __memfs_find(path, place);
    return error ? error : place->node ? 0 : -ENOENT;
}

static unsigned type_of(const struct node *node)
{
    return node->kind == REGULAR ? S_IFREG : node->kind == DIRECTORY ? S_IFDIR : S_IFCHR;
}

static int describe(const struct node *node, struct stat *status)
{
    *status = (struct stat){
        .st_ino = (uintptr_t)node,
        .st_mode = type_of(node) | node->mode,
        .st_nlink = node->parent != NULL,
        .st_size = node->size,
        .st_blksize = 512,
        .st_blocks = ((unsigned long)node->size + 511) / 512,
    };
    return 0;
}

int __sys_stat(const char *path, struct stat *status)
{
    struct place place;
    int error = find_existing(path, &place);
    return error ? error : describe(place.node, status);
}

int __sys_fstat(int fd, struct stat *status)
{
    struct open_file *file = __memfs_file(fd);
    return file ? describe(file->node, status) : -EBADF;
}

int __sys_access(const char *path, int mode)
{
    struct place place;
    int error = find_existing(path, &place);
    return error ? error : mode & 1 && !(place.node->mode & S_IXUSR) ? -EACCES : 0;
}

int __sys_mkdir(const char *path, unsigned mode)
{
    struct place place;
    int error = __memfs_find(path, &place);
    if (error || place.node)
        return error ? error : -EEXIST;
    return __memfs_create(&place, DIRECTORY, mode) ? 0 : -ENOSPC;
}

static int unlink_node(struct node *node, int directory)
{
    if ((node->kind == DIRECTORY) != directory)
        return directory ? -ENOTDIR : -EISDIR;
    if (node->children)
        return -ENOTEMPTY;
    if (!node->parent || node == __memfs_root)
        return -EBUSY;
    __memfs_detach(node);
    __memfs_collect(node);
    return 0;
}

int __sys_unlink(const char *path, int directory)
{
    struct place place;
    int error = find_existing(path, &place);
    return error ? error : unlink_node(place.node, directory);
}

int __sys_rename(const char *from, const char *to)
{
    struct place old, new;
    int error = find_existing(from, &old);
    if (error || (error = __memfs_find(to, &new)) || old.node == new.node)
        return error;
    if (!old.node->parent || old.node == __memfs_root || new.node == new.directory)
        return -EBUSY;
    for (struct node *above = new.directory; above != __memfs_root; above = above->parent)
        if (above == old.node)
            return -EINVAL;
    char *name = strndup(new.name, new.length);
    if (!name)
        return -ENOSPC;
    if (new.node && (error = unlink_node(new.node, old.node->kind == DIRECTORY))) {
        free(name);
        return error;
    }
    free(old.node->name);
    old.node->name = name;
    __memfs_detach(old.node);
    __memfs_attach(old.node, new.directory);
    return 0;
}

int __sys_chdir(const char *path)
{
    struct place place;
    int error = find_existing(path, &place);
    if (error || place.node->kind != DIRECTORY)
        return error ? error : -ENOTDIR;
    place.node->users++;
    __memfs_current->users--;
    __memfs_collect(__memfs_current);
    __memfs_current = place.node;
    return 0;
}

int __sys_getcwd(char *buffer, size_t size)
{
    if (__memfs_start() || !__memfs_current->parent)
        return -ENOENT;
    size_t length = 0;
    for (struct node *node = __memfs_current; node != __memfs_root; node = node->parent)
        length += 1 + strlen(node->name);
    if (size < 2 || length >= size)
        return -ERANGE;
    strcpy(buffer, "/");
    if (length)
        buffer[length] = 0;
    for (struct node *node = __memfs_current; node != __memfs_root; node = node->parent) {
        length -= strlen(node->name);
        memcpy(buffer + length, node->name, strlen(node->name));
        buffer[--length] = '/';
    }
    return strlen(buffer) + 1;
}

int __sys_read_directory(int fd, struct dirent *entry)
{
    struct open_file *file = __memfs_file(fd);
    if (!file)
        return -EBADF;
    struct node *node = file->node;
    if (file->position < 2) {
        strcpy(entry->d_name, file->position ? ".." : ".");
        if (file->position++ && node->parent)
            node = node->parent;
    } else {
        for (node = node->children; node && node->serial <= (unsigned long)file->position;)
            node = node->next;
        if (!node)
            return 0;
        file->position = node->serial;
        strcpy(entry->d_name, node->name);
    }
    entry->d_ino = (uintptr_t)node;
    entry->d_type = type_of(node) >> 12;
    return 1;
}
#endif
