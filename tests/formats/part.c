const char *names[] = {"kept", "whole"};

int weigh(const char *name)
{
    return *name ? 1 + weigh(name + 1) : 0;
}
