## Tail calls take no stack, and a list of Booleans takes a byte for each.
def count(n, sum):
    if n == 0: return sum
    return count(n - 1, sum + n)
def down(n, box):
    box[0] = box[0] + 1
    if n > 0: down(n - 1, box)
def reaches(n): return n == 0 or reaches(n - 1)
def depth(n):
    if n == 0: return 0
    return 1 + depth(n - 1)

box = [0]
down(50000, box)
print([count(50000, 0), box, reaches(50000), depth(1000)])  # [1250025000, [50001], True, 1000]
flags = list(range(30000))
for i in flags: flags[i] = i % 3 == 0
print([len(flags), flags[29997], flags[29999]])  # [30000, True, False]
