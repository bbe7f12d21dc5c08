## Makes megabytes of garbage, cycles too, while values wait in variables, arguments and operands.
def tree(depth):
    if depth == 0: return None
    return [tree(depth - 1), "n" + "ode", tree(depth - 1)]
def size(t):
    if t == None: return 0
    return size(t[0]) + len(t[1]) + size(t[2])
def litter(n):
    for i in list(range(n)):
        cycle = list(range(40))
        cycle[0] = cycle
    return n
def chain(n, rest):
    if n == 0: return rest
    return chain(n - 1, [litter(4) + n, rest])
def total(cell, sum):
    if cell: return total(cell[1], sum + cell[0])
    return sum
def detach(box):
    box[0] = None
    return litter(2000) - 2000

kept = tree(6)
sum = 0
for i in list(range(60)): sum = sum + size([tree(5), litter(30)][0])
print([sum, size(kept)])  # [7440, 252]
print(total(chain(500, None), 0))  # 127250
box = [["in" + "side"]]
print(box[0][detach(box)])  # inside
for word in ["a" + "b", "c" + "d"]: last = [litter(2000), word]
print(last)  # [2000, cd]
rows = list(range(8))
for i in rows: rows[i] = [litter(300) + i]
print(rows)  # [[300], [301], [302], [303], [304], [305], [306], [307]]
text = ""
copies = []
for i in list(range(3000)):
    text = text + "x"
    if i % 1000 == 1: copies = copies + [text]
    litter(1)
print([len(text), len(copies[0]), len(copies[1]), len(copies[2])])  # [3000, 2, 1002, 2002]
