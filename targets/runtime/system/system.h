/* The calls beneath stdio and POSIX. Each gives a negated errno on failure.
 *
 * With a host they are its services. Without one, descriptors 0 to 2 are the console until a call
 * that names a path, or changes a descriptor, brings in the in-memory file system.
 */
#ifndef SYSTEM_SYSTEM_H
#define SYSTEM_SYSTEM_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <tilecc/port.h>

struct stat;
struct dirent;
struct timespec;

ptrdiff_t __sys_read(int fd, void *buffer, size_t count);
ptrdiff_t __sys_write(int fd, const void *buffer, size_t count);
long __sys_seek(int fd, long offset, int whence);
int __sys_is_terminal(int fd);
int __sys_clock(int clock, struct timespec *time);
/* Adds bytes to the heap and gives their address, or null. */
char *__sys_extend(size_t size);
extern char *__break;

#ifdef __TILECC_HOST_CALLS__
#include <tilecc/host.h>

#define HOST(service, a, b, c, d, e) \
    __host_call(__HOST_##service, (intptr_t)(a), (intptr_t)(b), (intptr_t)(c), (intptr_t)(d), \
                (intptr_t)(e))
#define HERE (-100)
/* The word above a long's lowest. */
#define HIGH_WORD(value) ((value) >> (8 * sizeof(intptr_t) - 1) >> 1)

int __host_stat(int fd, const char *path, int flags, struct stat *status);

#define __sys_exit(status) (HOST(EXIT, status, 0, 0, 0, 0), __builtin_unreachable())
#define __sys_open(path, flags, mode) HOST(OPENAT, HERE, path, flags, mode, 0)
#define __sys_close(fd) HOST(CLOSE, fd, 0, 0, 0, 0)
#define __sys_dup(fd) HOST(DUP, fd, 0, 0, 0, 0)
#define __sys_dup_to(fd, target) HOST(DUP3, fd, target, 0, 0, 0)
#define __sys_truncate(fd, size) HOST(FTRUNCATE, fd, size, HIGH_WORD(size), 0, 0)
#define __sys_stat(path, status) __host_stat(HERE, path, 0, status)
#define __sys_lstat(path, status) __host_stat(HERE, path, 0x100, status)
#define __sys_fstat(fd, status) __host_stat(fd, "", 0x1000, status)
#define __sys_access(path, mode) HOST(FACCESSAT, HERE, path, mode, 0, 0)
#define __sys_mkdir(path, mode) HOST(MKDIRAT, HERE, path, mode, 0, 0)
#define __sys_unlink(path, directory) HOST(UNLINKAT, HERE, path, (directory) ? 0x200 : 0, 0, 0)
#define __sys_rename(from, to) HOST(RENAMEAT, HERE, from, HERE, to, 0)
#define __sys_chdir(path) HOST(CHDIR, path, 0, 0, 0, 0)
#define __sys_getcwd(buffer, size) HOST(GETCWD, buffer, size, 0, 0, 0)
#else
/* Set once the file system has started. */
extern ptrdiff_t (*__file_read)(int fd, void *buffer, size_t count);
extern ptrdiff_t (*__file_write)(int fd, const void *buffer, size_t count);
extern long (*__file_seek)(int fd, long offset, int whence);
extern int (*__file_is_terminal)(int fd);

ptrdiff_t __console_read(void *buffer, size_t count);
void __console_write(const void *buffer, size_t count);
#ifdef __TILECC_UNICODE_CONSOLE__
int __console_read_byte(void);
void __console_write_high_byte(unsigned byte);
#define __console_write_byte(byte) \
    ((byte) < 0x80 ? __console_put(byte) : __console_write_high_byte(byte))
#else
#define __console_read_byte __console_get
#define __console_write_byte __console_put
#endif

#define __sys_exit __halt
int __sys_open(const char *path, int flags, unsigned mode);
int __sys_close(int fd);
int __sys_dup(int fd);
int __sys_dup_to(int fd, int target);
int __sys_truncate(int fd, long size);
int __sys_stat(const char *path, struct stat *status);
#define __sys_lstat __sys_stat
int __sys_fstat(int fd, struct stat *status);
int __sys_access(const char *path, int mode);
int __sys_mkdir(const char *path, unsigned mode);
int __sys_unlink(const char *path, int directory);
int __sys_rename(const char *from, const char *to);
int __sys_chdir(const char *path);
int __sys_getcwd(char *buffer, size_t size);
/* Gives 1 with the next entry, or 0 at the end. */
int __sys_read_directory(int fd, struct dirent *entry);
#endif

/* Turns a result into the C convention: -1 with errno set. */
static inline long checked(long result)
{
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}

#endif
