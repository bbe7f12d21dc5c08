/* Frames, arguments and results: a recursive walk over an array, and a call through a pointer. */
static int values[] = {3, -1, 4, 1, -5, 9, 2, 6};
volatile int count = 8;

static int sum(const int *from, int n)
{
    return n == 1 ? *from : sum(from, n >> 1) + sum(from + (n >> 1), n - (n >> 1));
}

static long many(char a, int b, long c, int d, int e, long f) { return a + b + c - d - e + f; }
long (*volatile indirect)(char, int, long, int, int, long) = many;

int main(void)
{
    if (sum(values, count) != 19)
        return 1;
    return indirect(1, 2, 70000, 4, 5, -60000) == 9994 ? 0 : 2;
}
