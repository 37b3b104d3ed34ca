"""A search tree, a simulation and a template, none of which the training has."""

import re


class Node:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None


def insert(node, key):
    if node is None:
        return Node(key)
    if key < node.key:
        node.left = insert(node.left, key)
    else:
        node.right = insert(node.right, key)
    return node


def walk(node):
    if node is not None:
        yield from walk(node.left)
        yield node.key
        yield from walk(node.right)


root, state = None, 7
for _ in range(20000):
    state = (state * 1103515245 + 12345) % 2147483648
    root = insert(root, state >> 8)

bodies = [[float(i), i * 0.5, 0.0, 0.0] for i in range(12)]
for _ in range(400):
    for body in bodies:
        for x, y, _, _ in bodies:
            dx, dy = x - body[0], y - body[1]
            pull = 0.01 / (dx * dx + dy * dy + 1.0)
            body[2] += dx * pull
            body[3] += dy * pull
        body[0] += body[2]
        body[1] += body[3]

rows = [{"name": "item-%d" % key, "group": str(key % 13)} for key in walk(root)]
page = "\n".join(re.sub(r"<(\w+)>", lambda match: row[match.group(1)], "<name> is in <group>") for row in rows)
print(len(page), len({line.split()[-1] for line in page.splitlines()}), round(bodies[0][0]))
