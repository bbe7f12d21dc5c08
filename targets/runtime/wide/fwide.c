#include <wchar.h>
#include "../stdio/stream.h"

/* Orientation is only recorded: both kinds of function work on any stream. */
int fwide(FILE *stream, int mode)
{
    if (mode && !(stream->__flags & (BYTE_ORIENTED | WIDE_ORIENTED)))
        stream->__flags |= mode > 0 ? WIDE_ORIENTED : BYTE_ORIENTED;
    return stream->__flags & WIDE_ORIENTED ? 1 : stream->__flags & BYTE_ORIENTED ? -1 : 0;
}
