"""Shortest paths on a grid, and a small stack machine."""

import heapq

SIDE = 130
cost = {(x, y): (x * 31 + y * 17) % 9 + 1 for x in range(SIDE) for y in range(SIDE)}
best, queue = {}, [(0, (0, 0))]
while queue:
    so_far, (x, y) = heapq.heappop(queue)
    if (x, y) in best:
        continue
    best[x, y] = so_far
    for place in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
        if place in cost and place not in best:
            heapq.heappush(queue, (so_far + cost[place], place))


class Machine:
    def __init__(self):
        self.stack = [1]

    def run(self, word):
        if word.isdigit():
            self.stack.append(int(word))
        else:
            self.stack.append(getattr(self, word)(self.stack.pop(), self.stack.pop()) % 1009)

    def add(self, a, b):
        return a + b

    def times(self, a, b):
        return a * b


machine = Machine()
for word in " ".join(f"{i} {'add' if i % 3 else 'times'}" for i in range(50000)).split():
    machine.run(word)
print(best[SIDE - 1, SIDE - 1], machine.stack)
