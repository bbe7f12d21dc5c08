#include <fcntl.h>
#include "memfs.h"

#ifndef __TILECC_HOST_CALLS__
int __sys_open(const char *path, int flags, unsigned mode)
{
    struct place place;
    int error = __memfs_find(path, &place);
    if (error)
        return error;
    struct node *node = place.node;
    if (node && flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if (!node && !(flags & O_CREAT))
        return -ENOENT;
    if (node ? node->kind == DIRECTORY && flags & O_ACCMODE : place.name[place.length] == '/')
        return -EISDIR;
    if (!node && !(node = __memfs_create(&place, REGULAR, mode)))
        return -ENOSPC;
    if (flags & O_TRUNC)
        node->size = 0;
    return __memfs_open_node(node, flags);
}
#endif
