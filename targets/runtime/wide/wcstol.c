#include <inttypes.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

/* A number is ASCII, so the text that could hold one is copied to bytes and parsed there. */
struct number_text {
    const wchar_t *start;
    char *bytes, *end;
    char small[64];
};

static char *open_text(struct number_text *copy, const wchar_t *text)
{
    while (iswspace(*text))
        text++;
    size_t length = 0;
    while (iswalnum(text[length]) || (text[length] && wcschr(L"+-.()_", text[length])))
        length++;
    if (length < sizeof copy->small || !(copy->bytes = malloc(length + 1))) {
        copy->bytes = copy->small;
        length = length < sizeof copy->small ? length : sizeof copy->small - 1;
    }
    copy->start = text;
    copy->bytes[length] = 0;
    while (length--)
        copy->bytes[length] = text[length];
    return copy->bytes;
}

static void close_text(struct number_text *copy, const wchar_t *text, wchar_t **end)
{
    if (end)
        *end =
            (wchar_t *)(copy->end == copy->bytes ? text : copy->start + (copy->end - copy->bytes));
    if (copy->bytes != copy->small)
        free(copy->bytes);
}

long wcstol(const wchar_t *restrict text, wchar_t **restrict end, int base)
{
    struct number_text copy;
    long value = strtol(open_text(&copy, text), &copy.end, base);
    close_text(&copy, text, end);
    return value;
}

unsigned long wcstoul(const wchar_t *restrict text, wchar_t **restrict end, int base)
{
    struct number_text copy;
    unsigned long value = strtoul(open_text(&copy, text), &copy.end, base);
    close_text(&copy, text, end);
    return value;
}

long long wcstoll(const wchar_t *restrict text, wchar_t **restrict end, int base)
{
    struct number_text copy;
    long long value = strtoll(open_text(&copy, text), &copy.end, base);
    close_text(&copy, text, end);
    return value;
}

unsigned long long wcstoull(const wchar_t *restrict text, wchar_t **restrict end, int base)
{
    struct number_text copy;
    unsigned long long value = strtoull(open_text(&copy, text), &copy.end, base);
    close_text(&copy, text, end);
    return value;
}

intmax_t wcstoimax(const wchar_t *restrict text, wchar_t **restrict end, int base)
{
    struct number_text copy;
    intmax_t value = strtoimax(open_text(&copy, text), &copy.end, base);
    close_text(&copy, text, end);
    return value;
}

uintmax_t wcstoumax(const wchar_t *restrict text, wchar_t **restrict end, int base)
{
    struct number_text copy;
    uintmax_t value = strtoumax(open_text(&copy, text), &copy.end, base);
    close_text(&copy, text, end);
    return value;
}

float wcstof(const wchar_t *restrict text, wchar_t **restrict end)
{
    struct number_text copy;
    float value = strtof(open_text(&copy, text), &copy.end);
    close_text(&copy, text, end);
    return value;
}

double wcstod(const wchar_t *restrict text, wchar_t **restrict end)
{
    struct number_text copy;
    double value = strtod(open_text(&copy, text), &copy.end);
    close_text(&copy, text, end);
    return value;
}

long double wcstold(const wchar_t *restrict text, wchar_t **restrict end)
{
    struct number_text copy;
    long double value = strtold(open_text(&copy, text), &copy.end);
    close_text(&copy, text, end);
    return value;
}
