/* What compiled Mini-Python and its routines agree on. compiler/python/src/lower/layout.rs is the
 * compiler's half.
 *
 * A value is a tag and 64 bits: 0 for None, 0 or 1, an integer, or an object's address. A string or a
 * list is an object: a header, then its elements. The compiler knows which kinds a list's elements can
 * have, and that set is the list's shape. With one kind they are stored bare, and with several as cells.
 *
 * Compiled code reaches objects with alias classes of its own, so every access here may alias all.
 */
#ifndef PYTHON_PYTHON_H
#define PYTHON_PYTHON_H

#include <stddef.h>
#include <stdint.h>

enum { NONE = 1, BOOLEAN = 2, INTEGER = 4, STRING = 8, LIST = 16, CHARACTERS = 32 };
#define NUMBER (BOOLEAN | INTEGER)
#define OBJECT (STRING | LIST)

#if __SIZEOF_POINTER__ == 2
typedef uint16_t length_t;
#else
typedef uint32_t length_t;
#endif

#ifdef __TILECC_UNALIGNED__
#define UNIT 1
#else
#define UNIT _Alignof(void *)
#endif
#define STORED __attribute__((packed, aligned(UNIT), may_alias))

struct STORED object {
    length_t length;
    unsigned char shape;
    /* Null unless the object is a constant, or the collector or print is at work. */
    struct object *link __attribute__((aligned(UNIT)));
};

struct STORED cell {
    int64_t bits;
    unsigned char tag;
};

struct STORED integer {
    int64_t bits;
};

struct STORED reference {
    struct object *object;
};

/* The objects that one call of a function keeps alive. */
struct __attribute__((may_alias)) roots {
    struct roots *outer;
    size_t count;
    struct object *objects[];
};

#define HEADER sizeof(struct object)
/* Every object's size is a multiple of this. */
#define GRAIN (UNIT > sizeof(length_t) ? UNIT : sizeof(length_t))
/* The most bytes in the heap, and so in an object. */
#define LARGEST ((length_t)-64)

extern struct roots *__py_roots;
/* A call whose frame would start below this address is refused. */
extern uintptr_t __py_stack_limit;
extern size_t __py_stack_margin;
extern const char *__py_file;
/* One more than the number of collections so far. */
extern uint32_t __py_epoch;

__attribute__((cold)) _Noreturn void __py_fail(const char *cause, size_t line);
/* `size` is a multiple of GRAIN. The caller fills in the header. */
struct object *__py_allocate(size_t size, size_t line);
/* Writes an integer's digits backwards from `end`, and gives their start. */
char *__py_digits(char *end, uint64_t number);

static inline unsigned char *elements(const struct object *object)
{
    return (unsigned char *)(object + 1);
}

static inline struct object *object_of(int64_t bits)
{
    return (struct object *)(uintptr_t)bits;
}

/* The bytes that so many elements take. */
static inline size_t bytes_for(size_t length, size_t shape)
{
    if (shape & (shape - 1))
        return length * sizeof(struct cell);
    if (shape & INTEGER)
        return length * sizeof(struct integer);
    return shape & OBJECT ? length * sizeof(struct reference) : length;
}

static inline size_t size_for(size_t bytes)
{
    return (bytes + (HEADER + GRAIN - 1)) & -GRAIN;
}

static inline struct object *new_object(size_t length, size_t shape, size_t line)
{
    struct object *object = __py_allocate(size_for(bytes_for(length, shape)), line);
    object->length = length;
    object->shape = shape;
    object->link = NULL;
    return object;
}

static inline struct object *new_list(uint64_t length, size_t shape, size_t line)
{
    if (length > LARGEST / bytes_for(1, shape))
        __py_fail("out of memory", line);
    return new_object(length, shape, line);
}

/* A string that nothing refers to, which stands for free memory. */
static inline struct object *make_filler(char *at, size_t length)
{
    struct object *filler = (struct object *)at;
    filler->length = length;
    filler->shape = CHARACTERS;
    filler->link = NULL;
    return filler;
}

/* The tag of the element at an address. */
static inline size_t tag_at(const unsigned char *at, size_t shape)
{
    return shape & (shape - 1) ? ((const struct cell *)at)->tag : shape;
}

static inline int64_t bits_at(const unsigned char *at, size_t shape)
{
    if (shape & ((shape - 1) | INTEGER))
        return ((const struct integer *)at)->bits;
    return shape & OBJECT ? (uintptr_t)((const struct reference *)at)->object : *at;
}

/* For the routines that follow lists into lists. */
static inline void check_stack(size_t line)
{
    char here;
    if ((uintptr_t)&here < __py_stack_limit)
        __py_fail("out of stack: lists nest too deeply", line);
}

#endif
