"""How long one dump takes, from start to exit."""

import time

import matrix
from common import ROUND_TRIPS, installed, print_table, start_spinning
from harness import PSTACK, run

RUNS = 11
COMMANDS = {
    "pstack-mixed": (PSTACK, "--no-group"),
    "py-spy dump --native": (installed(matrix.PY_SPY), "dump", "--native", "-p"),
    "pystack remote": (installed(matrix.PYSTACK), "remote"),
    "pystack remote --native": (matrix.PYSTACK, "remote", "--native"),
    "eu-stack (no Python frames)": ("eu-stack", "-p"),
}


def milliseconds(*command):
    start = time.perf_counter()
    output = run(*command).stdout
    assert max(output.count("descend"), output.count("through_c")) >= ROUND_TRIPS, output
    return 1000 * (time.perf_counter() - start)


def measure(title, commands, **options):
    with start_spinning(**options) as target:
        rounds = [[milliseconds(*command, target.pid) for command in commands.values()] for _ in range(RUNS)]
    print_table(f"One dump: {title}", "ms", dict(zip(commands, zip(*rounds))))


measure("one thread", COMMANDS)
measure("500 threads", COMMANDS, blocked_threads=499)
measure("one thread of PyPy", {"pstack-mixed": COMMANDS["pstack-mixed"]}, python="pypy-3.9")
