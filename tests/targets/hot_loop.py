"""A loop for CPython's JIT to compile. With an argument it ends up waiting in that way, under compiled code."""
import os
import sys

import native

STEPS = int(os.environ.get("STEPS", 20))


def inner(i):
    return i * 3 + 1


def called_back(i):
    total = 0
    for step in range(STEPS):
        total += step * i
    return total


def outer(count, last):
    total = 0
    for i in range(count):
        total += inner(i)  # line: inner
        total ^= len(str(i))
        total += native.call(called_back, i)  # line: called_back
        native.call(last, i)  # line: last
    return total


def rest(i):
    if i == 20000:
        native.stay("ready", sys.argv[1], 0)


def main():
    if sys.argv[1:]:
        outer(30000, rest)  # line: rest
    outer(20000, abs)
    print("ready", flush=True)
    while True:
        outer(100000, abs)  # line: outer


main()
