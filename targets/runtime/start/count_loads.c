/* The report of -fcount-loads. It keeps clear of stdio, which the program may have closed or not linked. */
#include <string.h>
#include "../system/system.h"

/* The compiler adds to it after the optimizer has run. */
__attribute__((used)) volatile unsigned long long __loads_counted;

void __report_loads(void)
{
    static const char label[] = "IR loads: ";
    static char reported;
    char text[32], *start = text + sizeof text;
    unsigned long long count = __loads_counted;

    /* Each file that counts asks for the report. */
    if (reported)
        return;
    reported = 1;
    *--start = '\n';
    do
        *--start = '0' + count % 10;
    while (count /= 10);
    start -= sizeof label - 1;
    memcpy(start, label, sizeof label - 1);
    __sys_write(2, start, text + sizeof text - start);
}
