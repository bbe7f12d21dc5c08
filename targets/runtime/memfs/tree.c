/* Nodes and paths. */
#include <stdlib.h>
#include <string.h>
#include "memfs.h"

#ifndef __TILECC_HOST_CALLS__
struct node *__memfs_root, *__memfs_current;

void __memfs_attach(struct node *node, struct node *directory)
{
    static unsigned long last_serial;
    struct node **link = &directory->children;
    while (*link)
        link = &(*link)->next;
    *link = node;
    node->next = NULL;
    node->parent = directory;
    node->serial = ++last_serial + 2;
}

void __memfs_detach(struct node *node)
{
    struct node **link = &node->parent->children;
    while (*link != node)
        link = &(*link)->next;
    *link = node->next;
    node->parent = NULL;
}

struct node *__memfs_create(const struct place *place, enum kind kind, unsigned mode)
{
    struct node *node = malloc(sizeof *node);
    char *name = strndup(place->name, place->length);
    if (!node || !name) {
        free(node);
        free(name);
        return NULL;
    }
    *node = (struct node){.name = name, .kind = kind, .mode = mode & 0755};
    __memfs_attach(node, place->directory);
    return node;
}

void __memfs_collect(struct node *node)
{
    if (node->parent || node->users)
        return;
    if (node->capacity)
        free(node->data);
    free(node->name);
    free(node);
}

int __memfs_resize(struct node *node, size_t size)
{
    if (size > node->capacity) {
        size_t capacity = size + size / 2;
        char *own = node->capacity ? node->data : NULL, *data;
        if (capacity < size || !(data = realloc(own, capacity)))
            data = realloc(own, capacity = size);
        if (!data)
            return -ENOSPC;
        if (!own)
            memcpy(data, node->data, node->size < size ? node->size : size);
        node->data = data;
        node->capacity = capacity;
    }
    if (size > node->size)
        memset(node->data + node->size, 0, size - node->size);
    node->size = size;
    return 0;
}

static struct node *add(struct node *directory, const char *name, enum kind kind)
{
    struct place place = {directory, NULL, name, strlen(name)};
    return directory ? __memfs_create(&place, kind, kind == DIRECTORY ? 0755 : 0644) : NULL;
}

int __memfs_start(void)
{
    static struct node root, console;
    if (__memfs_current)
        return 0;
    root = (struct node){.parent = &root, .kind = DIRECTORY, .mode = 0755, .users = 1, .serial = 1};
    console = (struct node){.kind = CONSOLE, .mode = 0644, .users = 1};
    struct node *devices = add(&root, "dev", DIRECTORY);
    static const char names[][7] = {"null", "zero", "tty", "stdin", "stdout", "stderr"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        add(devices, names[i], i == 0 ? NULL_DEVICE : i == 1 ? ZERO_DEVICE : CONSOLE);
#ifdef __TILECC_BYTE_OUTPUT__
    add(devices, "bytes", BYTE_DEVICE);
#endif
    add(&root, "tmp", DIRECTORY);
    if (!(__memfs_current = add(&root, "work", DIRECTORY)))
        return -ENOMEM;
    __memfs_current->users++;
    __memfs_root = &root;
    __memfs_start_descriptors(&console);
    return 0;
}

struct node *__memfs_child(struct node *directory, const char *name, size_t length)
{
    if (name[0] == '.' && length == 1)
        return directory;
    if (name[0] == '.' && name[1] == '.' && length == 2)
        return directory->parent;
    struct node *node = directory->children;
    while (node && (strncmp(node->name, name, length) || node->name[length]))
        node = node->next;
    return node;
}

int __memfs_find(const char *path, struct place *place)
{
    if (__memfs_start())
        return -ENOMEM;
    if (!*path)
        return -ENOENT;
    struct node *node = *path == '/' ? __memfs_root : __memfs_current;
    *place = (struct place){node, node, ".", 1};
    for (;;) {
        if (*path == '/' && node && node->kind != DIRECTORY)
            return -ENOTDIR;
        while (*path == '/')
            path++;
        if (!*path)
            return 0;
        if (!node || !node->parent)
            return -ENOENT;
        size_t length = strcspn(path, "/");
        if (length > 255)
            return -ENAMETOOLONG;
        *place = (struct place){node, __memfs_child(node, path, length), path, length};
        node = place->node;
        path += length;
    }
}
#endif
