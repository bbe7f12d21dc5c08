#include <sys/stat.h>
#include "system.h"

#ifdef __TILECC_HOST_CALLS__
int __host_stat(int fd, const char *path, int flags, struct stat *status)
{
    struct __host_stat host;
    int error = HOST(STATX, fd, path, flags, 0x7ff, &host);
    if (error)
        return error;
    *status = (struct stat){
        .st_dev = host.device_major << 8 | host.device_minor,
        .st_rdev = host.special_major << 8 | host.special_minor,
        .st_ino = host.inode,
        .st_mode = host.mode,
        .st_nlink = host.links,
        .st_uid = host.user,
        .st_gid = host.group,
        .st_size = host.size,
        .st_blksize = host.block_size,
        .st_blocks = host.blocks,
        .st_atim = {host.accessed.seconds, host.accessed.nanoseconds},
        .st_mtim = {host.modified.seconds, host.modified.nanoseconds},
        .st_ctim = {host.changed.seconds, host.changed.nanoseconds},
    };
    return (uint64_t)status->st_size == host.size ? 0 : -EOVERFLOW;
}
#endif
