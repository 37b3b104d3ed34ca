"""Trains CPython, with no module that has to be built apart from the interpreter."""

import re
from collections import defaultdict


class Token:
    def __init__(self, text, line):
        self.text, self.line = text, line

    def __lt__(self, other):
        return (self.text, self.line) < (other.text, other.line)

    @property
    def weight(self):
        return len(self.text) / (1.5 + self.line % 7)


def tokens(lines):
    for number, line in enumerate(lines):
        for word in re.findall(r"\w+", line):
            yield Token(word.lower(), number)


def distance(a, b):
    row = list(range(len(b) + 1))
    for i, left in enumerate(a, 1):
        previous, row = row, [i] + [0] * len(b)
        for j, right in enumerate(b, 1):
            row[j] = min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (left != right))
    return row[-1]


def steps(number):
    return 0 if number <= 1 else 1 + steps(number >> 1 if number & 1 == 0 else 3 * number + 1)


lines = open("train.txt", encoding="latin-1").read().splitlines()[:60000]
found, places, numbers = list(tokens(lines)), defaultdict(set), 0
for token in found:
    places[token.text].add(token.line)
    try:
        numbers += int(token.text) % 10 if token.text[0].isdigit() else 0
    except ValueError:
        numbers -= 1
common = sorted(places, key=lambda word: -len(places[word]))[:150]
report = {f"{a}/{b}": "%d:%s" % (distance(a, b), a.upper()) for a in common for b in common if a < b}
print(len(",".join(report.values()).replace(":", " ").split()), numbers, round(sum(token.weight for token in sorted(found[:50000]))))
print(max(steps(number) for number in range(1, 8000)), sum(i * i % 7 for i in range(1_000_000)))
