"""lose_time.py c|compiled ROUND_TRIPS BLOCKED_THREADS: the benchmarks' target.

For each line of input it spins on the clock for that many nanoseconds, under Python/C round trips, and prints how many
of them it lost, and in how many pieces. A C loop reads the clock every few tens of nanoseconds, so a jump of a
microsecond is a loss, if the thread left its CPU in it or it is short enough for an interrupt. With "compiled", the
loop is in Python, for PyPy to compile, and interrupts do not count.
"""
import resource
import sys
import threading
import time

import native
from truth import say

THRESHOLD = 1000
RUSAGE_THREAD = 1
LOOP, ROUND_TRIPS, BLOCKED_THREADS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


def now():
    return int(time.perf_counter() * 1e9)


def count_switches():
    return sum(resource.getrusage(RUSAGE_THREAD)[-2:])


def compiled_count_losses(duration, threshold):
    lost = jumps = 0
    switches, last = count_switches(), now()
    end = last + duration
    while last < end:
        present = now()
        if present - last > threshold:
            before, switches, present = switches, count_switches(), now()
            if switches != before:
                lost += present - last
                jumps += 1
        last = present
    return lost, jumps


count_losses = compiled_count_losses if LOOP == "compiled" else native.count_losses


def descend(depth, duration):
    if depth:
        return native.call(descend, depth - 1, duration)
    say("spinning")
    return count_losses(duration, THRESHOLD)


sys.setrecursionlimit(10 * ROUND_TRIPS + 100)
for _ in range(BLOCKED_THREADS):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
count_losses(10**8, THRESHOLD)
say("ready")
for line in iter(sys.stdin.readline, ""):
    say("%d %d" % descend(ROUND_TRIPS, int(line)))
