## Printing, sharing, and names that the C library has too.
def main(x): return x
def memcpy(a, b): return a + b
def exit(code): print(code)
def putchar(l): l[0] = l

print(["a b", None, True, [], [[""]], "q\"\t"])  # [a b, None, True, [], [[]], q"\t]
print([main(1), main("s"), memcpy([1], [None]), memcpy("a", "b")])  # [1, s, [1, None], ab]
print(exit(3))
# 3
# None
loop = [1, 2]
putchar(loop)
print([loop, loop == loop])  # [[[...], 2], True]
print([[1] == [True], [None] <= [None], [0, "a"] < [1, 2], "" == [], None == 0])  # [True, True, True, False, False]
items = [1, 2, 3]
for x in items:
    items[2] = x + 10
    items = [0, 0, 0]
print(x)  # 11
while = 4
print(while)  # 4
