"""The benchmark's target. For each line of input it spins on the clock for that many nanoseconds, under ten
Python/C round trips, and prints how many of them it lost. A C loop reads the clock every few tens of
nanoseconds, so a jump of a microsecond is time spent off the CPU or in the kernel."""
import sys

import native
from truth import say

THRESHOLD = 1000


def descend(depth, duration):
    if depth:
        return native.call(descend, depth - 1, duration)
    say("spinning")
    return native.watch_clock(duration, THRESHOLD)


say("ready")
for line in iter(sys.stdin.readline, ""):
    say(descend(10, int(line)))
