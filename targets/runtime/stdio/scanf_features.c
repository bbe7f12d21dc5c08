#include <tilecc/format.h>

const unsigned __scanf_features = ~0U;
