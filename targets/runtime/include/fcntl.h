#ifndef _FCNTL_H
#define _FCNTL_H

#include <sys/stat.h>

#define O_RDONLY 0
#define O_WRONLY 1
#define O_RDWR 2
#define O_ACCMODE 3
#define O_CREAT 0100
#define O_EXCL 0200
#define O_TRUNC 01000
#define O_APPEND 02000
/* These have nothing to act on: there is no exec and no controlling terminal. */
#define O_CLOEXEC 0
#define O_NOCTTY 0

#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

int open(const char *, int, ...);
int creat(const char *, mode_t);

#endif
