#ifndef _SYS_TYPES_H
#define _SYS_TYPES_H

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t, clock_t, suseconds_t, blksize_t, blkcnt_t;
typedef unsigned long ino_t, dev_t, useconds_t;
typedef unsigned mode_t, nlink_t, uid_t, gid_t;
typedef int pid_t, clockid_t;
#if __SIZEOF_POINTER__ == 4
typedef long long time_t;
#else
typedef long time_t;
#endif

#ifndef __STRICT_ANSI__
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef unsigned char u_char;
typedef unsigned short u_short, ushort;
typedef unsigned u_int, uint;
typedef unsigned long u_long;
typedef char *caddr_t;
#endif

#endif
