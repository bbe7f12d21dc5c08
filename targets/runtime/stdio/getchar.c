#include "stream.h"

int getchar(void)
{
#ifdef __TILECC_HOST_CALLS__
    return fgetc(stdin);
#else
    if (__stdin_reader)
        return __stdin_reader(stdin);
    int c = __console_read_byte();
    if (c < 0)
        stdin->__flags |= AT_END;
    return c;
#endif
}
