"""lose_time.py c|compiled ROUND_TRIPS BLOCKED_THREADS: the benchmarks' target.

For each line of input it spins on the clock for that many nanoseconds, under Python/C round trips, and prints how many
of them it lost, and in how many pieces. A C loop reads the clock every few tens of nanoseconds, so a jump of a
microsecond is time spent off the CPU or in the kernel. With "compiled", the loop is in Python, for PyPy to compile."""
import sys
import threading
import time

import native
from truth import say

THRESHOLD = 1000
LOOP, ROUND_TRIPS, BLOCKED_THREADS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


def now():
    return int(time.perf_counter() * 1e9)


def compiled_watch_clock(duration, threshold):
    lost = jumps = 0
    last = now()
    end = last + duration
    while last < end:
        present = now()
        if present - last > threshold:
            lost += present - last
            jumps += 1
        last = present
    return lost, jumps


watch_clock = compiled_watch_clock if LOOP == "compiled" else native.watch_clock


def descend(depth, duration):
    if depth:
        return native.call(descend, depth - 1, duration)
    say("spinning")
    return watch_clock(duration, THRESHOLD)


sys.setrecursionlimit(10 * ROUND_TRIPS + 100)
for _ in range(BLOCKED_THREADS):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
watch_clock(10**8, THRESHOLD)
say("ready")
for line in iter(sys.stdin.readline, ""):
    say("%d %d" % descend(ROUND_TRIPS, int(line)))
