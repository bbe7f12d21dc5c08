#include <uchar.h>
#include <wchar.h>

#include "check.h"

int main(void)
{
    wchar_t text[16], *end;
    char bytes[16];
    CHECK(mbstowcs(text, "a\xc3\xa9\xf0\x9f\x98\x80", 16) == 3 && !wcscmp(text, L"a\xe9\x1f600"));
    CHECK(wcstombs(bytes, text, 16) == 7);
    CHECK(mblen("\xc0\x80", 2) < 0 && mblen("\xed\xa0\x80", 3) < 0 && mblen("\xe0\x9f\x80", 3) < 0);

    char16_t unit;
    mbstate_t state = {0};
    CHECK(mbrtoc16(&unit, bytes + 3, 4, &state) == 4 && unit == 0xd83d);
    CHECK(mbrtoc16(&unit, "", 1, &state) == (size_t)-3 && unit == 0xde00);

    CHECK(swprintf(text, 16, L"%3ls|%.1s|%d", L"\xe9", "\xc3\xa9z", 42) == 8);
    CHECK(!wcscmp(text, L"  \xe9|\xe9|42") && swprintf(text, 2, L"ab") < 0);
    int number, used;
    CHECK(swscanf(L"\xe9\xe9\xe8 7", L"%l[\xe9]\xe8%d%n", text, &number, &used) == 2);
    CHECK(!wcscmp(text, L"\xe9\xe9") && number == 7 && used == 5);
    CHECK(wcstol(L" -12\xe9", &end, 10) == -12 && *end == 0xe9);
}
