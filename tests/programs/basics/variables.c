/* Variables of many kinds of lifetime. The debugger's tests compare their values between levels. */
#include <stdlib.h>

static volatile int seed = 37;
static unsigned char table[12];

__attribute__((noinline)) static int gcd(int a, int b)
{
    while (b != 0) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static int clamp(int value, int most)
{
    int result = value;
    if (result > most)
        result = most;
    return result * result - value;
}

__attribute__((noinline)) static long mix(int start, signed char step)
{
    long sum = 0;
    int previous = 1, current = start;
    for (int i = 0; i < seed - 25; i++) {
        int next = previous + current;
        int low = next & 0xFF;
        table[i] = low;
        previous = current;
        current = next % 1000;
        sum += clamp(current, 90) - step * gcd(next, previous);
    }
    return sum + previous;
}

int main(void)
{
    int first = seed;
    long total = mix(first, -3);
    int divisor = gcd(first * 6, seed + 11);
    total += mix(divisor, seed) + first;
    if (total != 139363 || divisor != 6)
        abort();
    return 0;
}
