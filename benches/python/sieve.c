#include <stdio.h>
#include <stdlib.h>

static long count_primes(long n)
{
    long *is_prime = malloc(n * sizeof(long));
    for (long i = 0; i < n; i++)
        is_prime[i] = 1;
    long count = 0;
    for (long i = 2; i < n; i++) {
        if (is_prime[i]) {
            count = count + 1;
            for (long j = i * i; j < n; j += i)
                is_prime[j] = 0;
        }
    }
    free(is_prime);
    return count;
}

int main(void)
{
    long sizes[] = {1000, 100000, 2000000};
    for (int i = 0; i < 3; i++)
        printf("%ld\n", count_primes(sizes[i]));
}
