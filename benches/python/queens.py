# Counts the solutions of the N-queens puzzle, row by row.
def is_safe(columns, row, column):
    for other in list(range(row)):
        shift = columns[other] - column
        if shift == 0 or shift == row - other or shift == other - row:
            return False
    return True

def solutions(columns, row, n):
    if row == n:
        return 1
    count = 0
    for column in list(range(n)):
        if is_safe(columns, row, column):
            columns[row] = column
            count = count + solutions(columns, row + 1, n)
    return count

for n in list(range(1, 11)):
    print(solutions(list(range(n)), 0, n))
