#ifndef _INTTYPES_H
#define _INTTYPES_H

#include <stdint.h>

typedef __WCHAR_TYPE__ wchar_t;
typedef struct { intmax_t quot, rem; } imaxdiv_t;

intmax_t imaxabs(intmax_t);
imaxdiv_t imaxdiv(intmax_t, intmax_t);
intmax_t strtoimax(const char *__restrict, char **__restrict, int);
uintmax_t strtoumax(const char *__restrict, char **__restrict, int);
intmax_t wcstoimax(const wchar_t *__restrict, wchar_t **__restrict, int);
uintmax_t wcstoumax(const wchar_t *__restrict, wchar_t **__restrict, int);

#if __INT_MAX__ == 32767
#define __LENGTH16 ""
#define __LENGTH32 "l"
#else
#define __LENGTH16 "h"
#define __LENGTH32 ""
#endif
#if __SIZEOF_LONG__ == 8
#define __LENGTH64 "l"
#else
#define __LENGTH64 "ll"
#endif
#if __INT_FAST8_MAX__ == 127
#define __LENGTHFAST8 "hh"
#elif __INT_FAST8_MAX__ == __INT_MAX__
#define __LENGTHFAST8 ""
#else
#define __LENGTHFAST8 "l"
#endif
#if __INT_FAST16_MAX__ == __INT_MAX__
#define __LENGTHFAST16 ""
#else
#define __LENGTHFAST16 "l"
#endif
#if __INT_FAST32_MAX__ == __INT_MAX__
#define __LENGTHFAST32 ""
#else
#define __LENGTHFAST32 "l"
#endif
#if __INTPTR_MAX__ == __INT_MAX__
#define __LENGTHPTR ""
#else
#define __LENGTHPTR "l"
#endif

#define PRId8 "d"
#define PRId16 "d"
#define PRId32 __LENGTH32 "d"
#define PRId64 __LENGTH64 "d"
#define PRIdLEAST8 "d"
#define PRIdLEAST16 "d"
#define PRIdLEAST32 __LENGTH32 "d"
#define PRIdLEAST64 __LENGTH64 "d"
#define PRIdFAST8 "d"
#define PRIdFAST16 __LENGTHFAST16 "d"
#define PRIdFAST32 __LENGTHFAST32 "d"
#define PRIdFAST64 __LENGTH64 "d"
#define PRIdMAX __LENGTH64 "d"
#define PRIdPTR __LENGTHPTR "d"

#define PRIi8 "i"
#define PRIi16 "i"
#define PRIi32 __LENGTH32 "i"
#define PRIi64 __LENGTH64 "i"
#define PRIiLEAST8 "i"
#define PRIiLEAST16 "i"
#define PRIiLEAST32 __LENGTH32 "i"
#define PRIiLEAST64 __LENGTH64 "i"
#define PRIiFAST8 "i"
#define PRIiFAST16 __LENGTHFAST16 "i"
#define PRIiFAST32 __LENGTHFAST32 "i"
#define PRIiFAST64 __LENGTH64 "i"
#define PRIiMAX __LENGTH64 "i"
#define PRIiPTR __LENGTHPTR "i"

#define PRIo8 "o"
#define PRIo16 "o"
#define PRIo32 __LENGTH32 "o"
#define PRIo64 __LENGTH64 "o"
#define PRIoLEAST8 "o"
#define PRIoLEAST16 "o"
#define PRIoLEAST32 __LENGTH32 "o"
#define PRIoLEAST64 __LENGTH64 "o"
#define PRIoFAST8 "o"
#define PRIoFAST16 __LENGTHFAST16 "o"
#define PRIoFAST32 __LENGTHFAST32 "o"
#define PRIoFAST64 __LENGTH64 "o"
#define PRIoMAX __LENGTH64 "o"
#define PRIoPTR __LENGTHPTR "o"

#define PRIu8 "u"
#define PRIu16 "u"
#define PRIu32 __LENGTH32 "u"
#define PRIu64 __LENGTH64 "u"
#define PRIuLEAST8 "u"
#define PRIuLEAST16 "u"
#define PRIuLEAST32 __LENGTH32 "u"
#define PRIuLEAST64 __LENGTH64 "u"
#define PRIuFAST8 "u"
#define PRIuFAST16 __LENGTHFAST16 "u"
#define PRIuFAST32 __LENGTHFAST32 "u"
#define PRIuFAST64 __LENGTH64 "u"
#define PRIuMAX __LENGTH64 "u"
#define PRIuPTR __LENGTHPTR "u"

#define PRIx8 "x"
#define PRIx16 "x"
#define PRIx32 __LENGTH32 "x"
#define PRIx64 __LENGTH64 "x"
#define PRIxLEAST8 "x"
#define PRIxLEAST16 "x"
#define PRIxLEAST32 __LENGTH32 "x"
#define PRIxLEAST64 __LENGTH64 "x"
#define PRIxFAST8 "x"
#define PRIxFAST16 __LENGTHFAST16 "x"
#define PRIxFAST32 __LENGTHFAST32 "x"
#define PRIxFAST64 __LENGTH64 "x"
#define PRIxMAX __LENGTH64 "x"
#define PRIxPTR __LENGTHPTR "x"

#define PRIX8 "X"
#define PRIX16 "X"
#define PRIX32 __LENGTH32 "X"
#define PRIX64 __LENGTH64 "X"
#define PRIXLEAST8 "X"
#define PRIXLEAST16 "X"
#define PRIXLEAST32 __LENGTH32 "X"
#define PRIXLEAST64 __LENGTH64 "X"
#define PRIXFAST8 "X"
#define PRIXFAST16 __LENGTHFAST16 "X"
#define PRIXFAST32 __LENGTHFAST32 "X"
#define PRIXFAST64 __LENGTH64 "X"
#define PRIXMAX __LENGTH64 "X"
#define PRIXPTR __LENGTHPTR "X"

#define SCNd8 "hhd"
#define SCNd16 __LENGTH16 "d"
#define SCNd32 __LENGTH32 "d"
#define SCNd64 __LENGTH64 "d"
#define SCNdLEAST8 "hhd"
#define SCNdLEAST16 __LENGTH16 "d"
#define SCNdLEAST32 __LENGTH32 "d"
#define SCNdLEAST64 __LENGTH64 "d"
#define SCNdFAST8 __LENGTHFAST8 "d"
#define SCNdFAST16 __LENGTHFAST16 "d"
#define SCNdFAST32 __LENGTHFAST32 "d"
#define SCNdFAST64 __LENGTH64 "d"
#define SCNdMAX __LENGTH64 "d"
#define SCNdPTR __LENGTHPTR "d"

#define SCNi8 "hhi"
#define SCNi16 __LENGTH16 "i"
#define SCNi32 __LENGTH32 "i"
#define SCNi64 __LENGTH64 "i"
#define SCNiLEAST8 "hhi"
#define SCNiLEAST16 __LENGTH16 "i"
#define SCNiLEAST32 __LENGTH32 "i"
#define SCNiLEAST64 __LENGTH64 "i"
#define SCNiFAST8 __LENGTHFAST8 "i"
#define SCNiFAST16 __LENGTHFAST16 "i"
#define SCNiFAST32 __LENGTHFAST32 "i"
#define SCNiFAST64 __LENGTH64 "i"
#define SCNiMAX __LENGTH64 "i"
#define SCNiPTR __LENGTHPTR "i"

#define SCNo8 "hho"
#define SCNo16 __LENGTH16 "o"
#define SCNo32 __LENGTH32 "o"
#define SCNo64 __LENGTH64 "o"
#define SCNoLEAST8 "hho"
#define SCNoLEAST16 __LENGTH16 "o"
#define SCNoLEAST32 __LENGTH32 "o"
#define SCNoLEAST64 __LENGTH64 "o"
#define SCNoFAST8 __LENGTHFAST8 "o"
#define SCNoFAST16 __LENGTHFAST16 "o"
#define SCNoFAST32 __LENGTHFAST32 "o"
#define SCNoFAST64 __LENGTH64 "o"
#define SCNoMAX __LENGTH64 "o"
#define SCNoPTR __LENGTHPTR "o"

#define SCNu8 "hhu"
#define SCNu16 __LENGTH16 "u"
#define SCNu32 __LENGTH32 "u"
#define SCNu64 __LENGTH64 "u"
#define SCNuLEAST8 "hhu"
#define SCNuLEAST16 __LENGTH16 "u"
#define SCNuLEAST32 __LENGTH32 "u"
#define SCNuLEAST64 __LENGTH64 "u"
#define SCNuFAST8 __LENGTHFAST8 "u"
#define SCNuFAST16 __LENGTHFAST16 "u"
#define SCNuFAST32 __LENGTHFAST32 "u"
#define SCNuFAST64 __LENGTH64 "u"
#define SCNuMAX __LENGTH64 "u"
#define SCNuPTR __LENGTHPTR "u"

#define SCNx8 "hhx"
#define SCNx16 __LENGTH16 "x"
#define SCNx32 __LENGTH32 "x"
#define SCNx64 __LENGTH64 "x"
#define SCNxLEAST8 "hhx"
#define SCNxLEAST16 __LENGTH16 "x"
#define SCNxLEAST32 __LENGTH32 "x"
#define SCNxLEAST64 __LENGTH64 "x"
#define SCNxFAST8 __LENGTHFAST8 "x"
#define SCNxFAST16 __LENGTHFAST16 "x"
#define SCNxFAST32 __LENGTHFAST32 "x"
#define SCNxFAST64 __LENGTH64 "x"
#define SCNxMAX __LENGTH64 "x"
#define SCNxPTR __LENGTHPTR "x"

#endif
