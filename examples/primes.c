#include <stdio.h>

static char composite[1000];

/* The sieve of Eratosthenes. */
int count_primes(int limit)
{
    int count = 0;
    for (int n = 2; n < limit; n++) {
        if (composite[n])
            continue;
        count++;
        for (int m = 2 * n; m < limit; m += n)
            composite[m] = 1;
    }
    return count;
}

int main(void)
{
    int limit = sizeof composite;
    printf("%d primes below %d\n", count_primes(limit), limit);
    return 0;
}
