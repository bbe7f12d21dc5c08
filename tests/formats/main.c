int puts(const char *);
int weigh(const char *);
extern const char *names[];

static int total;

int main(void)
{
    for (int index = 0; index < 2; index++) {
        puts(names[index]);
        total += weigh(names[index]);
    }
    return total;
}
