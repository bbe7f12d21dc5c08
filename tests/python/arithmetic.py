## Where Mini-Python is not Python: 64 bits that wrap, and division toward zero.
def hide(x): return [x, None][0]
def divide(a, b): return [a // b, a % b]

largest = 9223372036854775807
least = -largest - 1
print(largest + 1)  # -9223372036854775808
print(hide(largest) + 1 < largest)  # True
print(-hide(least))  # -9223372036854775808
print(hide(4294967296) * 4294967297)  # 4294967296
for pair in [[7, 2], [-7, 2], [7, -2], [-7, -2], [least, -1], [largest, 10]]:
    print(divide(pair[0], pair[1]))
# [3, 1]
# [-3, -1]
# [-3, 1]
# [3, -1]
# [-9223372036854775808, 0]
# [922337203685477580, 7]
print([hide(-9) // 4, hide(-9) % 4, hide(least) // -1])  # [-2, -1, -9223372036854775808]
print([2 + 3 * -4, 10 - 3 - 2, not 1 == 2, 1 == (not 0), - - 5])  # [-10, 5, True, True, 5]
