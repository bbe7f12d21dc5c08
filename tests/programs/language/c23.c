/* options: -std=c23
 * The parts of C23 that programs use every day. */
#include "../library/check.h"

enum level : unsigned char { LOW, HIGH = 200 };
constexpr int size = 4;
static_assert(sizeof(enum level) == 1 && alignof(char) == 1 && true);

static const unsigned char own_start[] = {
#embed "c23.c" limit(2) suffix(, 0)
};

#define COUNT(...) (0 __VA_OPT__(+ 1))
[[nodiscard]] static bool is_null(void *pointer, [[maybe_unused]] int) { return pointer == nullptr; }

int main()
{
    int zeros[size] = {};
    auto half = 0.5;
    typeof_unqual(size) changeable = COUNT() + COUNT(a, b);
    switch (changeable++) {
    case 1:
        zeros[0]++;
        [[fallthrough]];
    default:
        int declared_after_label = 1;
        zeros[1] = declared_after_label;
    }
    CHECK(zeros[0] == 1 && zeros[1] == 1 && !zeros[3] && half * 2 == 1 && is_null(nullptr, 0));
    SAME((const char *)own_start, "/*");
}
