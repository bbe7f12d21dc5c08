#ifndef _UNISTD_H
#define _UNISTD_H

#include <sys/types.h>

#define NULL ((void *)0)
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4

typedef __INTPTR_TYPE__ intptr_t;

extern char **environ;
extern char *optarg;
extern int optind, opterr, optopt;

int access(const char *, int);
int chdir(const char *);
int close(int);
int dup(int);
int dup2(int, int);
_Noreturn void _exit(int);
int ftruncate(int, off_t);
char *getcwd(char *, size_t);
int getopt(int, char *const[], const char *);
pid_t getpid(void);
int isatty(int);
off_t lseek(int, off_t, int);
ssize_t read(int, void *, size_t);
int rmdir(const char *);
void *sbrk(intptr_t);
unsigned sleep(unsigned);
int truncate(const char *, off_t);
int unlink(const char *);
int usleep(useconds_t);
ssize_t write(int, const void *, size_t);

#endif
