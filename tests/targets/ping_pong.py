"""Passes a byte to a child and back, on one CPU. Each line of input asks for the round trips in that many seconds."""
import os
import sys
import time

from truth import say

BATCH = 1000

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
(there, to_child), (from_child, back) = os.pipe(), os.pipe()
if not os.fork():
    os.close(to_child)
    while os.read(there, 1):
        os.write(back, b"!")
    os._exit(0)
say("ready")
for line in iter(sys.stdin.readline, ""):
    trips, end = 0, time.monotonic() + float(line)
    while time.monotonic() < end:
        for _ in range(BATCH):
            os.write(to_child, b"?")
            os.read(from_child, 1)
        trips += BATCH
    say(str(trips))
