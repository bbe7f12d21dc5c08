#include <unistd.h>
#include "../start/start.h"

char **environ;

/* Runs before the program's own constructors, and only in a program that needs `environ`. */
__attribute__((__constructor__(1))) static void find_environment(void)
{
    static char *none[1];
    char **initial = INITIAL_ENVIRONMENT;
    environ = initial ? initial : none;
}
