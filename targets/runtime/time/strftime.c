#include <string.h>
#include <time.h>

static const char days[][10] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday",
                                "Saturday"};
static const char months[][10] = {"January", "February", "March", "April", "May", "June", "July",
                                  "August", "September", "October", "November", "December"};

/* `length` goes on counting when the text no longer fits. */
struct text {
    char *start;
    size_t length, size;
};

static void put(struct text *text, const char *part, size_t limit)
{
    for (; limit && *part; limit--, part++, text->length++)
        if (text->length < text->size)
            text->start[text->length] = *part;
}

static void put_number(struct text *text, long value, int width, char padding)
{
    char digits[22], *end = digits + sizeof digits, *at = end;
    unsigned long rest = value < 0 ? -(unsigned long)value : (unsigned long)value;
    do
        *--at = '0' + rest % 10;
    while (rest /= 10);
    if (value < 0 && padding == '0')
        put(text, "-", 1), width--;
    else if (value < 0)
        *--at = '-';
    for (; padding && width > end - at; width--)
        put(text, &padding, 1);
    put(text, at, end - at);
}

static int days_in(long year)
{
    return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* An ISO 8601 week belongs to the year of its Thursday. */
static int iso_week(const struct tm *time, long *year)
{
    int thursday = time->tm_yday - (time->tm_wday + 6) % 7 + 3;
    if (thursday < 0)
        thursday += days_in(--*year);
    else if (thursday >= days_in(*year))
        thursday -= days_in((*year)++);
    return thursday / 7 + 1;
}

/* The format that a conversion stands for, if any. */
static const char *expansion(char letter, const struct tm *time)
{
    switch (letter) {
    case 'c': return "%a %b %e %T %Y";
    case 'D': case 'x': return "%m/%d/%y";
    case 'F': return "%Y-%m-%d";
    case 'r': return "%I:%M:%S %p";
    case 'R': return "%H:%M";
    case 'T': case 'X': return "%H:%M:%S";
    case 'p': return time->tm_hour < 12 ? "AM" : "PM";
    case 'P': return time->tm_hour < 12 ? "am" : "pm";
    case 'n': return "\n";
    case 't': return "\t";
    case 'z': return "+0000";
    case 'Z': return "UTC";
    default: return NULL;
    }
}

/* Gives the width of a numeric conversion, or 0 for any other. */
static int number(char letter, const struct tm *time, long *value)
{
    long year = time->tm_year + 1900L;
    int week = strchr("gGV", letter) ? iso_week(time, &year) : 0;
    switch (letter) {
    case 'C': *value = year / 100 - (year % 100 < 0); return 2;
    case 'd': case 'e': *value = time->tm_mday; return 2;
    case 'g': case 'y': *value = (year % 100 + 100) % 100; return 2;
    case 'G': case 'Y': *value = year; return 1;
    case 'H': case 'k': *value = time->tm_hour; return 2;
    case 'I': case 'l': *value = (time->tm_hour + 11) % 12 + 1; return 2;
    case 'j': *value = time->tm_yday + 1; return 3;
    case 'm': *value = time->tm_mon + 1; return 2;
    case 'M': *value = time->tm_min; return 2;
    case 's': { struct tm copy = *time; *value = mktime(&copy); return 1; }
    case 'S': *value = time->tm_sec; return 2;
    case 'u': *value = (time->tm_wday + 6) % 7 + 1; return 1;
    case 'U': *value = (time->tm_yday + 7 - time->tm_wday) / 7; return 2;
    case 'V': *value = week; return 2;
    case 'w': *value = time->tm_wday; return 1;
    case 'W': *value = (time->tm_yday + 7 - (time->tm_wday + 6) % 7) / 7; return 2;
    default: return 0;
    }
}

static void expand(struct text *text, const char *format, const struct tm *time)
{
    for (; *format; format++) {
        if (*format != '%' || !format[1]) {
            put(text, format, 1);
            continue;
        }
        const char *start = format;
        char flag = strchr("-_0", format[1]) && format[2] ? *++format : 0;
        int wanted = 0;
        while (format[1] >= '0' && format[1] <= '9' && format[2] && wanted < 1000)
            wanted = wanted * 10 + *++format - '0';
        format += strchr("EO", format[1]) && format[2];
        char letter = *++format;
        char padding = flag == '-' ? 0 : flag == '_' || (!flag && strchr("ekl", letter)) ? ' ' : '0';
        const char *longer = expansion(letter, time);
        long value;
        int width = number(letter, time, &value);
        if (longer)
            expand(text, longer, time);
        else if (width)
            put_number(text, value, wanted ? wanted : width, padding);
        else if (strchr("aA", letter))
            put(text, (unsigned)time->tm_wday < 7 ? days[time->tm_wday] : "?",
                letter == 'A' ? 9 : 3);
        else if (strchr("bBh", letter))
            put(text, (unsigned)time->tm_mon < 12 ? months[time->tm_mon] : "?",
                letter == 'B' ? 9 : 3);
        else
            put(text, start, letter == '%' ? 1 : format + 1 - start);
    }
}

size_t strftime(char *restrict start, size_t size, const char *restrict format,
                const struct tm *restrict time)
{
    struct text text = {start, 0, size};
    expand(&text, format, time);
    if (text.length >= size)
        return 0;
    start[text.length] = 0;
    return text.length;
}
