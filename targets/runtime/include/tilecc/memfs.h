/* The in-memory file system of machines with no host. */
#ifndef _TILECC_MEMFS_H
#define _TILECC_MEMFS_H

/* Adds a file, and any directories on its path; a relative path starts at /work. The data is not
 * copied until the file is written. The file "stdin" becomes standard input. Gives 0, or a negated
 * errno. Call it from a constructor to preload files. */
int __memfs_add(const char *path, const void *data, __SIZE_TYPE__ size);

#endif
