#ifndef STDLIB_DIGIT_H
#define STDLIB_DIGIT_H

/* The value of a digit in any base up to 36, or 36 for any other character. */
static inline unsigned digit_value(int c)
{
    if ((unsigned)c - '0' < 10)
        return c - '0';
    return (unsigned)(c | 32) - 'a' < 26 ? (c | 32) - 'a' + 10 : 36;
}

#endif
