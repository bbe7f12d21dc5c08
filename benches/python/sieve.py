# Counts primes with the sieve of Eratosthenes.
def count_primes(n):
    is_prime = list(range(n))
    for i in list(range(n)):
        is_prime[i] = True
    count = 0
    for i in list(range(2, n)):
        if is_prime[i]:
            count = count + 1
            for j in list(range(i * i, n, i)):
                is_prime[j] = False
    return count

for n in [1000, 100000, 2000000]:
    print(count_primes(n))
