#include <tilecc/format.h>

const unsigned __printf_features = ~0U;
