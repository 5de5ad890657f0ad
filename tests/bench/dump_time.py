"""make bench: how long one dump takes from start to exit, beside pystack."""

import statistics
import sys
import time

import matrix
from harness import PSTACK, python_at, run

RUNS = 11
ROUND_TRIPS = 10


def seconds(*command):
    start = time.perf_counter()
    output = run(*command).stdout
    assert output.count("descend") >= ROUND_TRIPS, output
    return time.perf_counter() - start


def main():
    for path in (matrix.PYSTACK, matrix.BENCH_PYPY):
        if not path.exists():
            sys.exit(f"{path} {matrix.HOW_TO_INSTALL}")
    arguments = ("deep.py", ROUND_TRIPS, "spin", "main")
    with python_at(matrix.interpreters()["system"]).start(*arguments) as cpython, \
            python_at(matrix.BENCH_PYPY).start(*arguments) as pypy:
        commands = {
            "pstack-mixed on CPython": (PSTACK, "--no-group", cpython.pid),
            "pstack-mixed on PyPy": (PSTACK, "--no-group", pypy.pid),
            "pystack on CPython": (matrix.PYSTACK, "remote", cpython.pid),
            "pystack --native on CPython": (matrix.PYSTACK, "remote", "--native", cpython.pid),
        }
        rounds = [[seconds(*command) for command in commands.values()] for _ in range(RUNS)]

    print(f"\nOne dump of one thread, {ROUND_TRIPS} Python/C round trips, {RUNS} runs\n")
    print(f"{'':28} {'ms':>8} {'least':>8} {'most':>8} {'ratio':>7}")
    reference = statistics.median(times[0] for times in rounds)
    for name, times in zip(commands, zip(*rounds)):
        median = statistics.median(times)
        print(f"{name:28} {1000 * median:8.0f} {1000 * min(times):8.0f} {1000 * max(times):8.0f} "
              f"{median / reference:7.2f}")


if __name__ == "__main__":
    main()
