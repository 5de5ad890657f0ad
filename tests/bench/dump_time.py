"""How long one dump takes, from start to exit."""

import time

import matrix
from baseline import in_turn, our_rows
from common import ROUND_TRIPS, installed, print_table, start_spinning
from harness import PSTACK, run

RUNS = 11
OURS = {name: (program, "--no-group") for name, program in our_rows("pstack-mixed", PSTACK).items()}
COMMANDS = {
    **OURS,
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
    times = {name: [] for name in commands}
    with start_spinning(**options) as target:
        for round_number in range(RUNS):
            for name, command in in_turn(commands, round_number):
                times[name].append(milliseconds(*command, target.pid))
    print_table(f"One dump: {title}", "ms", times)


measure("one thread", COMMANDS)
measure("500 threads", COMMANDS, blocked_threads=499)
measure("one thread of PyPy", OURS, python="pypy-3.9")
