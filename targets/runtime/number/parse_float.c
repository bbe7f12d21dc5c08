/* Text to floating point, correctly rounded.
 *
 * The digits are kept exactly and scaled by a power of two until the whole part fills 64 bits. That
 * part, and whether anything follows it, decide the rounding.
 */
#include <ctype.h>
#include <errno.h>
#include "../stdlib/digit.h"
#include "decimal.h"
#include "source.h"

/* No double, and no point halfway between two, has more significant digits. */
#define KEPT_DIGITS 768
/* Scaling the largest number down adds this many. */
#define SCALING_DIGITS 690
#define EXPONENT_LIMIT 100000000L

static int take(struct source *source, int lower_case)
{
    if (tolower(peek(source)) != lower_case)
        return 0;
    advance(source);
    return 1;
}

static int take_word(struct source *source, const char *word)
{
    for (; *word; word++)
        if (!take(source, *word))
            return 0;
    source->accepted = source->count;
    return 1;
}

static int take_sign(struct source *source)
{
    return !take(source, '+') && take(source, '-');
}

static long take_exponent(struct source *source, int letter)
{
    if (!take(source, letter))
        return 0;
    int negative = take_sign(source);
    long value = 0;
    for (int c; isdigit(c = peek(source));) {
        if (value < EXPONENT_LIMIT)
            value = value * 10 + (c - '0');
        advance(source);
        source->accepted = source->count;
    }
    return negative ? -value : value;
}

static uint64_t infinity(int precision)
{
    return precision == 24 ? 0x7f800000 : UINT64_C(0x7ff0000000000000);
}

/* Rounds significand * 2^exponent. The lowest bit stands for all that were lost before. */
static uint64_t round_to_bits(uint64_t significand, long exponent, int precision)
{
    if (!significand)
        return 0;
    for (; !(significand >> 63); significand <<= 1)
        exponent--;
    int bias = precision == 24 ? 127 : 1023;
    long field = exponent + 63 + bias, dropped = 64 - precision;
    if (field < 1) {
        dropped += 1 - field;
        field = 1;
    }
    uint64_t bits = 0, rest = 1;
    if (field > 2 * bias) {
        bits = infinity(precision);
    } else if (dropped <= 64) {
        bits = ((uint64_t)(field - 1) << (precision - 1)) + (significand >> (dropped - 1) >> 1);
        rest = significand << (64 - dropped);
        bits += (rest | (bits & 1)) > UINT64_C(1) << 63;
    }
    if (bits == infinity(precision) || (rest && !(bits >> (precision - 1))))
        errno = ERANGE;
    return bits;
}

static uint64_t parse_hexadecimal(struct source *source, int precision)
{
    uint64_t significand = 0;
    long exponent = 0;
    int after_point = 0, seen = 0;
    for (;;) {
        int c = peek(source);
        unsigned digit = digit_value(c);
        if (c == '.' && !after_point) {
            after_point = 1;
        } else if (digit < 16) {
            seen = 1;
            if (significand >> 60) {
                significand |= digit != 0;
                exponent += 4;
            } else {
                significand = significand << 4 | digit;
            }
            exponent -= 4 * after_point;
        } else {
            break;
        }
        advance(source);
        if (seen)
            source->accepted = source->count;
    }
    return seen ? round_to_bits(significand, exponent + take_exponent(source, 'p'), precision) : 0;
}

static uint64_t parse_decimal(struct source *source, int precision, int seen)
{
    limb limbs[(KEPT_DIGITS + SCALING_DIGITS) / LIMB_DIGITS + 2];
    struct decimal number = {limbs, 0, 0};
    limb_product pending = 0, pending_scale = 1;
    long exponent = 0;
    int after_point = 0, kept = 0, inexact = 0;
    for (;;) {
        int c = peek(source);
        if (isdigit(c)) {
            seen = 1;
            exponent -= after_point;
            if (kept == KEPT_DIGITS) {
                inexact |= c != '0';
                exponent++;
            } else if (kept || c != '0') {
                kept++;
                pending = pending * 10 + (c - '0');
                if ((pending_scale *= 10) == LIMB_BASE) {
                    __decimal_multiply_add(&number, LIMB_BASE, pending);
                    pending = 0;
                    pending_scale = 1;
                }
            }
        } else if (c == '.' && !after_point) {
            after_point = 1;
        } else {
            break;
        }
        advance(source);
        if (seen)
            source->accepted = source->count;
    }
    if (seen)
        exponent += take_exponent(source, 'e');
    if (!kept)
        return 0;
    long magnitude = exponent + kept;
    if (magnitude > 309 || magnitude < -324)
        return round_to_bits(1, magnitude * 4, precision);
    __decimal_multiply_add(&number, pending_scale, pending);
    number.exponent = exponent;

    /* 1701 / 512 is log2(10), so the whole part gets 59 to 64 bits. */
    int power = 1263 - (int)((unsigned long)(magnitude * 1701 + 1200 * 512L + 511) / 512);
    __decimal_scale(&number, power);
    uint64_t whole = 0;
    for (int place = 19; place >= 0; place--)
        whole = whole * 10 + __decimal_digit(&number, place);
    return round_to_bits(whole | inexact | __decimal_any_below(&number, 0), -power, precision);
}

static uint64_t parse_magnitude(struct source *source, int precision)
{
    int first = tolower(peek(source));
    if (first == 'i') {
        if (!take_word(source, "inf"))
            return 0;
        take_word(source, "inity");
        return infinity(precision);
    }
    if (first == 'n') {
        if (!take_word(source, "nan"))
            return 0;
        if (take(source, '(')) {
            while (isalnum(peek(source)) || peek(source) == '_')
                advance(source);
            take_word(source, ")");
        }
        return infinity(precision) | UINT64_C(1) << (precision - 2);
    }
    int zero = first == '0' && take_word(source, "0");
    if (zero && take(source, 'x'))
        return parse_hexadecimal(source, precision);
    return parse_decimal(source, precision, zero);
}

uint64_t __parse_float(struct source *source, int precision)
{
    source->accepted = 0;
    int negative = take_sign(source);
    uint64_t bits = parse_magnitude(source, precision);
    if (negative && source->accepted)
        bits |= precision == 24 ? 0x80000000 : UINT64_C(1) << 63;
    return bits;
}
