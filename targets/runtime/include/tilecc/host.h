/* The emulator's host services.
 *
 * Numbers, arguments, flags and errors are those of 32-bit Linux's generic system calls, so a port
 * can pass them straight to such a kernel. Each argument and the result is one pointer-sized word.
 * A result from -4095 to -1 is a negated errno; an unknown service gives -38 (ENOSYS). Structures
 * are in the guest's byte order. The library asks for at most INTPTR_MAX bytes at a time and uses
 * no value that needs more than 16 bits. `dir` is a descriptor, or -100 for the working directory.
 */
#ifndef _TILECC_HOST_H
#define _TILECC_HOST_H

#define __HOST_GETCWD 17   /* buffer, size: the length with its NUL */
#define __HOST_DUP 23      /* fd */
#define __HOST_DUP3 24     /* fd, new fd, 0 */
#define __HOST_IOCTL 29    /* fd, 0x5401, 64-byte buffer: 0 for a terminal, else -25 (ENOTTY) */
#define __HOST_MKDIRAT 34  /* dir, path, mode */
#define __HOST_UNLINKAT 35 /* dir, path, 0 for a file or 0x200 for a directory */
#define __HOST_FTRUNCATE 46 /* fd, low word, high word of the length */
#define __HOST_FACCESSAT 48 /* dir, path, mode (4 read, 2 write, 1 execute) */
#define __HOST_CHDIR 49    /* path */
/* dir, path, flags, mode. Flags: 0 read, 1 write, 2 both, 0100 create, 0200 exclusive,
 * 01000 truncate, 02000 append. A directory opens for reading. */
#define __HOST_OPENAT 56
#define __HOST_CLOSE 57    /* fd */
#define __HOST_GETDENTS 61 /* fd, buffer, size: bytes of struct __host_dirent, 0 at the end */
/* fd, high word, low word, int64_t *position, whence (0 set, 1 current, 2 end). The two words make
 * one signed offset; a 64-bit guest's is the low word alone. */
#define __HOST_LLSEEK 62
#define __HOST_READ 63     /* fd, buffer, count */
#define __HOST_WRITE 64    /* fd, buffer, count */
#define __HOST_EXIT 93     /* status */
#define __HOST_BRK 214     /* address: the new break; used only with __TILECC_HOST_BRK__ */
#define __HOST_RENAMEAT 276 /* dir, old path, dir, new path, 0 */
/* dir, path, flags, 0x7ff, struct __host_stat *. Flags: 0x100 leaves a last symbolic link alone;
 * 0x1000 with an empty path asks about `dir` itself. */
#define __HOST_STATX 291
#define __HOST_CLOCK_GETTIME 403 /* 0 real, 1 monotonic or 2 processor time, struct __host_time * */

struct __host_time {
    __INT64_TYPE__ seconds, nanoseconds;
};

/* 256 bytes, with no padding. */
struct __host_stat {
    __UINT32_TYPE__ mask, block_size;             /* at 0 */
    __UINT64_TYPE__ attributes;                   /* at 8 */
    __UINT32_TYPE__ links, user, group;           /* at 16 */
    __UINT16_TYPE__ mode, spare;                  /* at 28 */
    __UINT64_TYPE__ inode, size, blocks, attributes_mask; /* at 32 */
    struct {
        __INT64_TYPE__ seconds;
        __UINT32_TYPE__ nanoseconds, spare;
    } accessed, born, changed, modified;          /* at 64 */
    __UINT32_TYPE__ special_major, special_minor, device_major, device_minor; /* at 128 */
    char rest[112];
};

/* `length` covers the whole record, padded to a multiple of 8 bytes. */
struct __host_dirent {
    __UINT64_TYPE__ inode, next;
    __UINT16_TYPE__ length; /* at 16 */
    unsigned char type;     /* 4 directory, 8 file, 10 symbolic link, 0 unknown */
    char name[];            /* at 19, NUL-terminated */
};

#endif
