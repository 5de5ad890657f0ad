"""Runs module bodies that are freed at once. Each spins in a function of its own name, which it also knows."""
import time

from truth import say

SOURCE = """
def spin_{0}(until):
    while clock() < until:
        pass
spin_{0}(clock() + {1})
"""


def load_0(code):
    exec(code, {"clock": time.time})


def load_1(code):
    exec(code, {"clock": time.time})


say("ready")
while True:
    # The longer ones grow old enough for the kernel to leave their names out.
    for seconds in [0.002] * 100 + [0.4]:
        for number, load in enumerate([load_0, load_1]):
            load(compile(SOURCE.format(number, seconds), "module_%d.py" % number, "exec"))
