"""For the benchmark of Python breakpoints and steps in GDB, which waits at getppid."""

import os
import sys
import time

# Each pass of these loops is four bytecodes or more.
PASSES = 250_000


def work(passes):
    total = 0
    for i in range(passes):
        total += i
        if i < 0:
            total = 0  # never runs
    return total


def loops():
    while True:
        os.getppid()
        start = time.perf_counter()
        work(4 * PASSES)
        print("took", time.perf_counter() - start, flush=True)


def lines():
    while True:
        a = 1  # a plain line
        a = work(PASSES)  # a call of a million bytecodes
        a = [i for i in range(PASSES)]  # a comprehension of as many
        for i in range(PASSES): a = i  # noqa: E701  # a loop of as many on one line
        assert a


os.getppid()
globals()[sys.argv[1]]()
