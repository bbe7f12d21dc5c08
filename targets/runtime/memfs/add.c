#include <fcntl.h>
#include <tilecc/memfs.h>
#include <string.h>
#include "memfs.h"

#ifndef __TILECC_HOST_CALLS__
int __memfs_add(const char *path, const void *data, size_t size)
{
    if (__memfs_start())
        return -ENOMEM;
    struct node *node = *path == '/' ? __memfs_root : __memfs_current;
    for (const char *at = path; *(at += strspn(at, "/"));) {
        struct place place = {node, NULL, at, strcspn(at, "/")};
        if (node->kind != DIRECTORY)
            return -ENOTDIR;
        at += place.length;
        if (!(node = __memfs_child(node, place.name, place.length)) &&
            !(node = __memfs_create(&place, *at ? DIRECTORY : REGULAR, *at ? 0755 : 0644)))
            return -ENOSPC;
    }
    if (node->kind != REGULAR || node->capacity)
        return -EEXIST;
    node->data = (char *)data;
    node->size = size;
    if (strcmp(path, "stdin"))
        return 0;
    __sys_close(0);
    return __memfs_open_node(node, O_RDONLY);
}
#endif
