/* The file system of a machine with no host: a tree of nodes on the heap.
 *
 * A node lives while it has a name or a user (an open file, or being the working directory). A
 * file with no capacity borrows its data, and copies it before the first change.
 */
#ifndef MEMFS_MEMFS_H
#define MEMFS_MEMFS_H

#include "../system/system.h"

enum kind { REGULAR, DIRECTORY, CONSOLE, NULL_DEVICE, ZERO_DEVICE, BYTE_DEVICE };

struct node {
    struct node *parent; /* null once unlinked; the root's is itself */
    struct node *next, *children;
    char *name, *data;
    size_t size, capacity;
    unsigned long serial; /* rises along each list of children */
    unsigned users, mode;
    enum kind kind;
};

/* What open makes and dup shares. A directory's position is the last serial that was read. */
struct open_file {
    struct node *node;
    long position;
    int flags;
    unsigned descriptors;
};

/* Where a path leads. */
struct place {
    struct node *directory, *node; /* `node` is null if the last name is new */
    const char *name;
    size_t length;
};

extern struct node *__memfs_root, *__memfs_current;

/* Builds the first directories and descriptors, once. Gives 0 or a negated errno. */
int __memfs_start(void);
struct node *__memfs_child(struct node *directory, const char *name, size_t length);
int __memfs_find(const char *path, struct place *place);
struct node *__memfs_create(const struct place *place, enum kind kind, unsigned mode);
void __memfs_attach(struct node *node, struct node *directory);
void __memfs_detach(struct node *node);
/* Frees a node if nothing needs it any more. */
void __memfs_collect(struct node *node);
int __memfs_resize(struct node *node, size_t size);
/* Null unless `fd` is open. */
struct open_file *__memfs_file(int fd);
int __memfs_open_node(struct node *node, int flags);
void __memfs_start_descriptors(struct node *console);

#endif
