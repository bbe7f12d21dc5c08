/* Helpers for the routines that move a 64-bit word at a time, where any address will do. */
#ifndef STRING_WORD_H
#define STRING_WORD_H

#include <stddef.h>
#include <stdint.h>

#if defined __TILECC_UNALIGNED__ && __SIZEOF_POINTER__ == 8
#define BY_WORDS 1
typedef uint64_t __attribute__((__may_alias__, __aligned__(1))) word;
typedef uint32_t __attribute__((__may_alias__, __aligned__(1))) half_word;

#define WORD(address) (*(word *)(address))
#define HALF_WORD(address) (*(half_word *)(address))
#define EVERY_BYTE UINT64_C(0x0101010101010101)
#define HAS_ZERO_BYTE(w) (((w) - EVERY_BYTE) & ~(w) & EVERY_BYTE * 0x80)
#endif

#endif
