"""Trains CPython, with no module that has to be built apart from the interpreter."""

import re

words = re.findall(r"\w+", open("train.txt", encoding="latin-1").read())
counts: dict[str, int] = {}
for word in words:
    counts[word.lower()] = counts.get(word.lower(), 0) + 1
print(sorted(counts.items(), key=lambda pair: -pair[1])[:3], sum(i * i % 7 for i in range(2_000_000)))
