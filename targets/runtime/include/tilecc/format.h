/* The optional features of printf and scanf.
 *
 * Each is guarded by a bit of a constant that the library defines as all ones. The optimizer may
 * clear the bits that none of the program's format strings need, which drops their code. With no
 * bit set, printf knows only text and %%; scanf knows only text, white space and %%.
 */
#ifndef _TILECC_FORMAT_H
#define _TILECC_FORMAT_H

#define __FORMAT_SIGNED 0x0001    /* d i */
#define __FORMAT_UNSIGNED 0x0002  /* u */
#define __FORMAT_RADIX 0x0004     /* x X o b B p */
#define __FORMAT_CHAR 0x0008      /* c */
#define __FORMAT_STRING 0x0010    /* s */
#define __FORMAT_WIDTH 0x0020     /* a width or *, and the flags - and 0 */
#define __FORMAT_PRECISION 0x0040 /* a full stop */
#define __FORMAT_FLAGS 0x0080     /* the flags + space # ' */
#define __FORMAT_LENGTH 0x0100    /* any of hh h l ll j z t L */
#define __FORMAT_LONG_LONG 0x0200 /* ll j, beside __FORMAT_LENGTH */
#define __FORMAT_FIXED 0x0400     /* f F; for scanf, any of these three means all */
#define __FORMAT_EXPONENT 0x0800  /* e E g G */
#define __FORMAT_HEX_FLOAT 0x1000 /* a A */
#define __FORMAT_COUNT 0x2000     /* n */
#define __FORMAT_WIDE 0x4000      /* lc ls l[, beside their other bits */
#define __FORMAT_SET 0x8000       /* [ */

/* Read on behalf of printf, fprintf, sprintf, snprintf, asprintf, dprintf and their v forms. The
 * wide functions read them too, so a program that uses those keeps all ones. */
extern const unsigned __printf_features;
/* Read on behalf of scanf, fscanf, sscanf and their v forms. */
extern const unsigned __scanf_features;

#endif
