/* Functions whose callers are all known may take arguments in registers. */
struct pair { short first, second; };
union small { short whole; char bytes[2]; };

static volatile int one = 1;

__attribute__((noinline)) static int pick(struct pair pair, int which)
{
    return ((volatile short *)&pair)[which];
}

__attribute__((noinline)) static int byte(union small small, long long wide, int which)
{
    return small.bytes[which] + (int)(wide >> 32);
}

__attribute__((noinline)) static int mix(char tiny, long wide, int *place, int last)
{
    return last ? mix(tiny + 1, wide * 2, place, last - 1) + tiny : *place + (int)(wide >> 16);
}

int main(void)
{
    for (int i = 0; i < 2 * one; i++) {
        int seven = 7 * one;
        if (pick((struct pair){10 + i, 20 + i}, i) != 10 + 11 * i)
            return 1;
        if (byte((union small){.bytes = {3 + i, 5 + i}}, (long long)seven << 32, i) != 10 + 3 * i)
            return 2;
        if (mix(i, 0x8000L * one, &seven, 2) != 10 + 2 * i)
            return 3;
    }
    return 0;
}
