#include <errno.h>

#include "check.h"

int main(void)
{
    char line[16];
    int number;
    FILE *file = tmpfile();
    CHECK(file);
    for (int i = 0; i < 600; i++)
        CHECK(fprintf(file, "line %03d\n", i) == 9);
    CHECK(ftell(file) == 5400);
    rewind(file);
    SAME(fgets(line, sizeof line, file), "line 000\n");
    CHECK(getc(file) == 'l' && ungetc('L', file) == 'L' && ftell(file) == 9);
    CHECK(fscanf(file, "Line %d", &number) == 1 && number == 1);
    CHECK(!fseek(file, 1, SEEK_CUR) && fputs("LINE", file) >= 0 && !fseek(file, 18, SEEK_SET));
    CHECK(fread(line, 3, 3, file) == 3 && !memcmp(line, "LINE 002\n", 9));
    CHECK(!fseek(file, -4, SEEK_END) && fread(line, 3, 3, file) == 1 && feof(file) &&
          !ferror(file));
    CHECK(!fseek(file, 2, SEEK_END) && putc('!', file) == '!' && !fseek(file, -3, SEEK_END));
    CHECK(getc(file) == 0 && getc(file) == 0 && getc(file) == '!' && getc(file) == EOF);
    CHECK(!fclose(file));
    CHECK(!fopen("/no/such/file", "r") && errno == ENOENT);
}
