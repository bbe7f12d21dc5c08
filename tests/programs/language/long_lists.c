/* Long runs of numbers in initializers, more live values than the back end keeps at hand, and a deep nest of loops. */
#define TEN 1, 2, 3, 4, 5, 6, 7, 8, 9, 0,
#define FIFTY TEN TEN TEN TEN TEN

static const unsigned char bytes[] = {FIFTY -1, FIFTY 0xfe, 0};
static short shorts[120] = {FIFTY [20] = 300, 301, FIFTY [30] = -5};
static const struct { char tag; long longs[2][50]; } nested = {'x', {{FIFTY}, {FIFTY}}};

static long sum(const long *longs, int count)
{
    long total = 0;
    while (count--)
        total += *longs++;
    return total;
}

#define EACH8(do, n) do(n##0) do(n##1) do(n##2) do(n##3) do(n##4) do(n##5) do(n##6) do(n##7)
#define EACH64(do, n) EACH8(do, n##0) EACH8(do, n##1) EACH8(do, n##2) EACH8(do, n##3) \
    EACH8(do, n##4) EACH8(do, n##5) EACH8(do, n##6) EACH8(do, n##7)
#define EACH(do) EACH64(do, 00) EACH64(do, 01) EACH64(do, 02) EACH64(do, 03) EACH64(do, 04) \
    EACH64(do, 05) EACH64(do, 06)
#define TAKE(n) unsigned v##n = ++next;
#define CHECK(n) wrong |= v##n ^ (n + 1);

static unsigned crowded(void)
{
    static volatile unsigned next;
    unsigned wrong = 0;
    EACH(TAKE)
    while (next-- > 446) {
        EACH(CHECK)
    }
    return wrong;
}

#define LOOPS4 for (int i = 0; i < once; i++) for (int i = 0; i < once; i++) \
    for (int i = 0; i < once; i++) for (int i = 0; i < once; i++)
#define LOOPS16 LOOPS4 LOOPS4 LOOPS4 LOOPS4

static int nested_deeply(void)
{
    volatile int once = 1;
    int runs = 0;
    LOOPS16 LOOPS16 LOOPS16 runs++;
    return runs;
}

int main(int count, char **arguments)
{
    long local[60] = {count - count + 7, FIFTY 11};
    if (sizeof bytes != 103 || bytes[49] || bytes[50] != 255 || bytes[99] != 9 || bytes[101] != 0xfe)
        return 1;
    if (shorts[19] || shorts[20] != 300 || shorts[22] != 1 || shorts[30] != -5 || shorts[70] != 9 || shorts[119])
        return 2;
    if (sum(nested.longs[0], 50) != 225 || sum(nested.longs[1], 50) != 225 || sum(local, 60) != 243)
        return 3;
    return crowded() != 0 || nested_deeply() != 1;
}
