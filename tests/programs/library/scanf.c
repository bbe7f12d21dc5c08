#include "check.h"

int main(void)
{
    int a, b, c, used;
    long long large;
    char word[8], rest[8];
    float single;
    double real;

    CHECK(sscanf(" -12 0x1f 017", "%d%i%i%n", &a, &b, &c, &used) == 3);
    CHECK(a == -12 && b == 31 && c == 15 && used == 13);
    CHECK(sscanf("12345,x", "%2d%*d,%c", &a, word) == 2 && a == 12 && *word == 'x');
    CHECK(sscanf("-9000000000", "%lld", &large) == 1 && large == -9000000000);
    CHECK(sscanf("ab]-c d", "%[]a-b]%7s", word, rest) == 2);
    SAME(word, "ab]");
    SAME(rest, "-c");
    CHECK(sscanf("1.5e1 0x.8p0", "%f%lf", &single, &real) == 2 && single == 15 && real == 0.5);
    CHECK(sscanf("100ergs", "%f", &single) == 0);
    CHECK(sscanf("  ", "%d", &a) == EOF && sscanf("x", "%d", &a) == 0);
    CHECK(sscanf("5 %", "%d %% %d", &a, &b) == 1);
}
