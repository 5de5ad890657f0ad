"""Every 10 ms, by the clock: a quarter in first(), and the rest in second()."""
import time

from truth import say

PERIOD = 0.01


def first():
    while time.monotonic() % PERIOD < PERIOD / 4:
        pass


def second():
    while time.monotonic() % PERIOD >= PERIOD / 4:
        pass


say("ready")
while True:
    first()
    second()
