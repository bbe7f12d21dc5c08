## A loop over a range takes the values of the list, up to the ends of the integers.
def walk(start, stop, step):
    seen = []
    for i in list(range(start, stop, step)): seen = seen + [i]
    if seen != list(range(start, stop, step)): return "differs"
    return seen
def first(n):
    for i in list(range(n)):
        if i == 3: return i

top = 9223372036854775807
print([walk(10, 0, -3), walk(0, 10, 5), walk(3, 3, 1), walk(0, 5, -1)])  # [[10, 7, 4, 1], [0, 5], [], []]
print(walk(top - 3, top, 2))  # [9223372036854775804, 9223372036854775806]
print(walk(-top - 1, top, top))  # [-9223372036854775808, -1, 9223372036854775806]
print(walk(top, -top - 1, -top - 1))  # [9223372036854775807, -1]
for i in list(range(9223372036854775800, 9223372036854775807, 5)): last = i
print(last)  # 9223372036854775805
print([list(range(-2)), list(range(-2, 1)), first(top)])  # [[], [-2, -1, 0], 3]
n = 3
for i in list(range(n)):
    n = n + i
    i = 10
print([n, i])  # [6, 10]
