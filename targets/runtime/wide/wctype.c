/* In the "C" locale only ASCII characters have a class or a case. */
#include <ctype.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

int iswalnum(wint_t c)
{
    return isalnum(wctob(c));
}

int iswalpha(wint_t c)
{
    return isalpha(wctob(c));
}

int iswblank(wint_t c)
{
    return isblank(wctob(c));
}

int iswcntrl(wint_t c)
{
    return iscntrl(wctob(c));
}

int iswdigit(wint_t c)
{
    return isdigit(wctob(c));
}

int iswgraph(wint_t c)
{
    return isgraph(wctob(c));
}

int iswlower(wint_t c)
{
    return islower(wctob(c));
}

int iswprint(wint_t c)
{
    return isprint(wctob(c));
}

int iswpunct(wint_t c)
{
    return ispunct(wctob(c));
}

int iswspace(wint_t c)
{
    return isspace(wctob(c));
}

int iswupper(wint_t c)
{
    return isupper(wctob(c));
}

int iswxdigit(wint_t c)
{
    return isxdigit(wctob(c));
}

static const struct {
    char name[7];
    int (*test)(int);
} classes[] = {
    {"alnum", isalnum},
    {"alpha", isalpha},
    {"blank", isblank},
    {"cntrl", iscntrl},
    {"digit", isdigit},
    {"graph", isgraph},
    {"lower", islower},
    {"print", isprint},
    {"punct", ispunct},
    {"space", isspace},
    {"upper", isupper},
    {"xdigit", isxdigit},
};

wctype_t wctype(const char *name)
{
    wctype_t number = sizeof classes / sizeof *classes;
    while (number && strcmp(name, classes[number - 1].name))
        number--;
    return number;
}

int iswctype(wint_t c, wctype_t class)
{
    return class && classes[class - 1].test(wctob(c));
}

wint_t towlower(wint_t c)
{
    return iswupper(c) ? c + 32 : c;
}

wint_t towupper(wint_t c)
{
    return iswlower(c) ? c - 32 : c;
}

wctrans_t wctrans(const char *name)
{
    return !strcmp(name, "tolower") ? 1 : !strcmp(name, "toupper") ? 2 : 0;
}

wint_t towctrans(wint_t c, wctrans_t mapping)
{
    return mapping == 1 ? towlower(c) : mapping == 2 ? towupper(c) : c;
}
