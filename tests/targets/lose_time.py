"""The benchmark's target. For each line of input it spins on the clock for that many nanoseconds, under ten
Python/C round trips, and prints how many of them it lost. A C loop reads the clock every few tens of
nanoseconds, so a jump of a microsecond is time spent off the CPU or in the kernel. With the argument "compiled",
the loop is in Python, for PyPy to compile."""
import sys
import time

import native
from truth import say

THRESHOLD = 1000


def now():
    return int(time.perf_counter() * 1e9)


def compiled_watch_clock(duration, threshold):
    lost = 0
    last = now()
    end = last + duration
    while last < end:
        present = now()
        if present - last > threshold:
            lost += present - last
        last = present
    return lost


watch_clock = compiled_watch_clock if sys.argv[1:] == ["compiled"] else native.watch_clock


def descend(depth, duration):
    if depth:
        return native.call(descend, depth - 1, duration)
    say("spinning")
    return watch_clock(duration, THRESHOLD)


watch_clock(10**8, THRESHOLD)
say("ready")
for line in iter(sys.stdin.readline, ""):
    say(descend(10, int(line)))
