# The sieve of Eratosthenes.
def count_primes(limit):
    composite = list(range(limit))
    for n in list(range(limit)):
        composite[n] = False
    count = 0
    for n in list(range(2, limit)):
        if not composite[n]:
            count = count + 1
            for m in list(range(2 * n, limit, n)):
                composite[m] = True
    return count

print(count_primes(1000))
