"""Usage: versions.py SECONDS SECONDS. Computes for so long in `parse` and in `render`, and as ever in `load`."""

import sys


def compute(seconds):
    return f"import time\nend = time.thread_time() + {seconds}\nwhile time.thread_time() < end: sum(range(1000))"


def load():
    exec(compile(compute(0.15), "<work>", "exec"))


def parse():
    exec(compile(compute(sys.argv[1]), "<work>", "exec"))


def render():
    exec(compile(compute(sys.argv[2]), "<work>", "exec"))


load()
parse()
render()
