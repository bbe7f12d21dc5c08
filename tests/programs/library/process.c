#include <getopt.h>
#include <setjmp.h>
#include <signal.h>

#include "check.h"

static jmp_buf back;
static int handlers_run;

static void leave(int signal)
{
    longjmp(back, signal);
}

static void first(void)
{
    _Exit(handlers_run == 1 ? 0 : 1);
}

static void second(void)
{
    handlers_run++;
}

int main(void)
{
    CHECK(!setenv("NAME", "one", 1) && !setenv("NAME", "two", 0));
    SAME(getenv("NAME"), "one");
    CHECK(!unsetenv("NAME") && !getenv("NAME"));

    char *argv[] = {"program", "-ab1", "file", "--le", "2", "--", "-a", NULL};
    static const struct option options[] = {{"level", required_argument, NULL, 'l'}, {0}};
    CHECK(getopt_long(7, argv, "ab:", options, NULL) == 'a');
    CHECK(getopt_long(7, argv, "ab:", options, NULL) == 'b' && *optarg == '1');
    CHECK(getopt_long(7, argv, "ab:", options, NULL) == 'l' && *optarg == '2');
    CHECK(getopt_long(7, argv, "ab:", options, NULL) == -1 && optind == 5);
    SAME(argv[5], "file");

    signal(SIGABRT, leave);
    if (!setjmp(back))
        abort();

    /* The status is 0 only if the handlers run, in reverse order. */
    CHECK(!atexit(first) && !atexit(second));
    return 1;
}
