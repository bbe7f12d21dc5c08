/* As POSIX has it, getopt stops at the first operand. getopt_long moves operands to the end, as
 * its users expect, unless the letters start with +. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

char *optarg;
int optind = 1, opterr = 1, optopt;

/* The next letter of a group such as -abc, or null. */
static char *group;

static int complain(char *const argv[], const char *letters, const char *problem,
                    const char *option, size_t length)
{
    if (opterr && *letters != ':') {
        fputs(argv[0], stderr);
        fputs(problem, stderr);
        fwrite(option, 1, length, stderr);
        fputs("'\n", stderr);
    }
    return '?';
}

static int missing(char *const argv[], const char *letters, const char *option, size_t length)
{
    complain(argv, letters, ": option requires an argument -- '", option, length);
    return *letters == ':' ? ':' : '?';
}

static int is_option(const char *argument)
{
    return argument && argument[0] == '-' && argument[1];
}

static void restart_if_asked(void)
{
    if (!optind) {
        optind = 1;
        group = NULL;
    }
}

int getopt(int argc, char *const argv[], const char *letters)
{
    restart_if_asked();
    letters += *letters == '+';
    optarg = NULL;
    if (!group) {
        if (optind >= argc || !is_option(argv[optind]))
            return -1;
        if (!strcmp(argv[optind], "--")) {
            optind++;
            return -1;
        }
        group = argv[optind] + 1;
    }
    char *letter = group++;
    const char *entry = *letter == ':' ? NULL : strchr(letters, *letter);
    int takes_argument = entry && entry[1] == ':';
    optopt = (unsigned char)*letter;
    if (takes_argument && *group)
        optarg = group;
    if (takes_argument || !*group) {
        group = NULL;
        optind++;
    }
    if (!entry)
        return complain(argv, letters, ": invalid option -- '", letter, 1);
    if (takes_argument && !optarg && entry[2] != ':') {
        if (optind >= argc)
            return missing(argv, letters, letter, 1);
        optarg = argv[optind++];
    }
    return optopt;
}

static int long_option(int argc, char *const argv[], const char *letters,
                       const struct option *options, int *index)
{
    char *name = argv[optind++] + 2;
    size_t length = strcspn(name, "=");
    const struct option *found = NULL;
    int matches = 0;
    for (const struct option *option = options; option->name; option++) {
        if (strncmp(option->name, name, length))
            continue;
        found = option;
        matches++;
        if (!option->name[length]) {
            matches = 1;
            break;
        }
    }
    optarg = name[length] ? name + length + 1 : NULL;
    optopt = matches == 1 ? found->val : 0;
    if (matches != 1)
        return complain(argv, letters, matches ? ": ambiguous option '" : ": unknown option '",
                        name - 2, length + 2);
    if (optarg && found->has_arg == no_argument)
        return complain(argv, letters, ": option takes no argument -- '", name, length);
    if (!optarg && found->has_arg == required_argument) {
        if (optind >= argc)
            return missing(argv, letters, name, length);
        optarg = argv[optind++];
    }
    if (index)
        *index = found - options;
    if (!found->flag)
        return found->val;
    *found->flag = found->val;
    return 0;
}

int getopt_long(int argc, char *const argv[], const char *letters, const struct option *options,
                int *index)
{
    restart_if_asked();
    int operands = optind;
    if (*letters == '+')
        letters++;
    else
        while (optind < argc && !is_option(argv[optind]))
            optind++;
    int start = optind, result;
    if (!group && optind < argc && !strncmp(argv[optind], "--", 2) && argv[optind][2])
        result = long_option(argc, argv, letters, options, index);
    else
        result = getopt(argc, argv, letters);

    /* Move what was used in front of the operands that were skipped. */
    char **vector = (char **)argv;
    for (int end = optind; start < end; start++, operands++) {
        char *used = vector[start];
        memmove(vector + operands + 1, vector + operands, (start - operands) * sizeof *vector);
        vector[operands] = used;
    }
    optind = operands;
    return result;
}
