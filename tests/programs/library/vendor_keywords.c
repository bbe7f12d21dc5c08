/* Code from small machines defines its compiler's keywords away, which must not harm the headers. */
#define __code
#define __data
#define __far
#define __near
#include "check.h"
#include <uchar.h>

int main(void)
{
    struct { mbstate_t state; char after[8]; } guarded = {.after = "intact"};
    char32_t character;
    CHECK(mbrtoc32(&character, "\xc3\xa9", 2, &guarded.state) == 2 && character == 0xe9);
    SAME(guarded.after, "intact");
}
