/* Shifts by a variable count, for a machine that has none at this width. The including file names the
 * unsigned type `whole`, defines BITS as its width, and HALF as the type of half its size if the work
 * is to be done in halves. Without HALF, only constant shifts are used and BITS is at most 32. */
#ifndef ARITHMETIC_SHIFT_H
#define ARITHMETIC_SHIFT_H

#ifdef HALF
enum { HALF_BITS = BITS / 2, LAST_BIT = HALF_BITS - 1 };

static whole shift_left(whole value, int count)
{
    HALF low = value, high = value >> HALF_BITS;
    if (count & HALF_BITS)
        return (whole)(low << (count & LAST_BIT)) << HALF_BITS;
    return (whole)(high << count | low >> 1 >> (LAST_BIT - count)) << HALF_BITS | low << count;
}

static whole shift_right(whole value, int count)
{
    HALF low = value, high = value >> HALF_BITS;
    if (count & HALF_BITS)
        return high >> (count & LAST_BIT);
    return (whole)(high >> count) << HALF_BITS | (low >> count | high << 1 << (LAST_BIT - count));
}
#else
static whole shift_left(whole value, int count)
{
#if BITS > 16
    if (count & 16)
        value <<= 16;
#endif
    if (count & 8)
        value <<= 8;
    if (count & 4)
        value <<= 4;
    if (count & 2)
        value <<= 2;
    if (count & 1)
        value <<= 1;
    return value;
}

static whole shift_right(whole value, int count)
{
#if BITS > 16
    if (count & 16)
        value >>= 16;
#endif
    if (count & 8)
        value >>= 8;
    if (count & 4)
        value >>= 4;
    if (count & 2)
        value >>= 2;
    if (count & 1)
        value >>= 1;
    return value;
}
#endif

#endif
