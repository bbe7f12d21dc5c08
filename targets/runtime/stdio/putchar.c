#include "stream.h"

int putchar(int c)
{
#ifdef __TILECC_HOST_CALLS__
    return fputc(c, stdout);
#else
    unsigned char byte = c;
    if (__stdout_writer) {
        unsigned char stored = byte;
        return __stdout_writer(stdout, &stored, 1) ? byte : EOF;
    }
    __console_write_byte(byte);
    return byte;
#endif
}
