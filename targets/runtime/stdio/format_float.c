/* Floating point to text. All the digits are worked out exactly, then rounded to nearest even. */
#include "../arithmetic/bits.h"
#include "../number/decimal.h"
#include "format.h"

/* A double has at most this many significant digits, and none this far after the point. */
#define MOST_DIGITS 767
#define LAST_PLACE 1080

/* The sign, and 0x if there is one. */
struct prefix {
    char text[3];
    size_t length;
};

static void round_at(struct decimal *number, int place)
{
    unsigned next = __decimal_digit(number, place - 1);
    if (next < 5 || (next == 5 && !(__decimal_digit(number, place) & 1) &&
                     !__decimal_any_below(number, place - 1)))
        return;
    unsigned index = place - number->exponent;
    limb carry = __powers_of_ten[index % LIMB_DIGITS];
    for (index /= LIMB_DIGITS; index < number->count; index++, carry = 1) {
        if ((number->limbs[index] += carry) < LIMB_BASE)
            return;
        number->limbs[index] -= LIMB_BASE;
    }
    number->limbs[number->count++] = carry;
}

static void emit_digits(struct output *out, const struct decimal *number, int place, size_t count)
{
    char text[20];
    while (count) {
        size_t length = count < sizeof text ? count : sizeof text;
        for (size_t i = 0; i < length; i++)
            text[i] = '0' + __decimal_digit(number, place--);
        emit(out, text, length);
        count -= length;
    }
}

/* Writes backwards from `at`. */
static char *exponent_text(char *at, char letter, int exponent, int least_digits)
{
    for (unsigned rest = exponent < 0 ? -exponent : exponent; least_digits-- > 0 || rest;
         rest /= 10)
        *--at = '0' + rest % 10;
    *--at = exponent < 0 ? '-' : '+';
    *--at = letter;
    return at;
}

static void format_decimal(struct output *out, struct conversion *conversion,
                           const struct prefix *prefix, uint64_t significand, int exponent)
{
    limb limbs[MOST_DIGITS / LIMB_DIGITS + 2];
    struct decimal number = {limbs, 0, 0};
    if (significand) {
        for (; !(significand & 0xff); significand >>= 8)
            exponent += 8;
        for (int i = 0; i < 4; i++, significand <<= 16)
            __decimal_multiply_add(&number, 0x10000, significand >> 48);
        __decimal_scale(&number, exponent);
    }

    char style = PRINTS(__FORMAT_EXPONENT) ? conversion->letter | 32 : 'f';
    int alternate = PRINTS(__FORMAT_FLAGS) && conversion->flags & ALTERNATE;
    int precision = conversion->precision < 0 ? 6 : conversion->precision;
    size_t zeros = precision > LAST_PLACE ? precision - LAST_PLACE : 0;
    precision -= zeros;
    if (style == 'g' && precision)
        precision--;
    round_at(&number, (style == 'f' ? 0 : __decimal_magnitude(&number) - 1) - precision);

    /* `first` is the place of the first digit, and `units` of the one before the point. */
    int first = __decimal_magnitude(&number) - 1;
    int scientific = style == 'e' || (style == 'g' && (first < -4 || first > precision));
    int units = scientific ? first : 0;
    if (style == 'g') {
        precision -= first - units;
        if (!alternate)
            for (zeros = 0; precision && !__decimal_digit(&number, units - precision);)
                precision--;
    }
    if (first < units)
        first = units;

    char buffer[6], *end = buffer + sizeof buffer, *suffix = end;
    if (scientific)
        suffix = exponent_text(end, 'E' | (conversion->letter & 32), units, 2);
    size_t whole = first - units + 1, point = precision || alternate;
    size_t after = __format_open_field(out, conversion, prefix->text, prefix->length,
                                       whole + point + precision + zeros + (end - suffix));
    emit_digits(out, &number, first, whole);
    emit(out, ".", point);
    emit_digits(out, &number, units - 1, precision);
    __format_repeat(out, '0', zeros);
    if (scientific)
        emit(out, suffix, end - suffix);
    __format_repeat(out, ' ', after);
}

static void format_hexadecimal(struct output *out, struct conversion *conversion,
                               struct prefix *prefix, uint64_t significand, int exponent)
{
    int lower = conversion->letter & 32, precision = conversion->precision;
    prefix->text[prefix->length++] = '0';
    prefix->text[prefix->length++] = 'X' | lower;
    char buffer[6], *end = buffer + sizeof buffer;
    char *suffix = exponent_text(end, 'P' | lower, significand ? exponent + 52 : 0, 1);
    if (precision < 0) {
        for (precision = 0; significand << 12 << 4 * precision;)
            precision++;
    } else if (precision < 13) {
        int dropped = 52 - 4 * precision;
        significand += (UINT64_C(1) << (dropped - 1)) - 1 + (significand >> dropped & 1);
    }

    char text[15];
    size_t length = 0, zeros = precision > 13 ? precision - 13 : 0;
    for (int i = 0; i <= precision - (int)zeros; i++) {
        unsigned digit = significand >> (52 - 4 * i) & 15;
        text[length++] = digit < 10 ? '0' + digit : ('A' | lower) + digit - 10;
        if (i == 0 && (precision || conversion->flags & ALTERNATE))
            text[length++] = '.';
    }
    size_t after = __format_open_field(out, conversion, prefix->text, prefix->length,
                                       length + zeros + (end - suffix));
    emit(out, text, length);
    __format_repeat(out, '0', zeros);
    emit(out, suffix, end - suffix);
    __format_repeat(out, ' ', after);
}

void __format_float(struct output *out, struct conversion *conversion, double value)
{
    uint64_t bits = double_bits(value), significand = bits & (DOUBLE_UNIT - 1);
    int field = bits >> 52 & 0x7ff;
    struct prefix prefix;
    prefix.length = 1;
    if (bits >> 63)
        prefix.text[0] = '-';
    else if (PRINTS(__FORMAT_FLAGS) && conversion->flags & (PLUS | SPACE))
        prefix.text[0] = conversion->flags & PLUS ? '+' : ' ';
    else
        prefix.length = 0;

    if (field == 0x7ff) {
        conversion->flags &= ~ZEROS;
        size_t after = __format_open_field(out, conversion, prefix.text, prefix.length, 3);
        emit(out, &"INFNANinfnan"[(significand ? 3 : 0) + (conversion->letter & 32 ? 6 : 0)], 3);
        __format_repeat(out, ' ', after);
        return;
    }
    int exponent = (field ? field : 1) - 1075;
    if (field)
        significand |= DOUBLE_UNIT;
    if (PRINTS(__FORMAT_HEX_FLOAT) && (conversion->letter | 32) == 'a')
        format_hexadecimal(out, conversion, &prefix, significand, exponent);
    else
        format_decimal(out, conversion, &prefix, significand, exponent);
}
