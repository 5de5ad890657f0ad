"""How long one dump takes, from start to exit."""

import time

import matrix
from baseline import in_turn, our_rows
from common import ROUND_TRIPS, installed, interpreter, print_table, start_spinning
from harness import PSTACK, run

RUNS = 11
OURS = {name: (program, "--no-group") for name, program in our_rows("pstack-mixed", PSTACK).items()}
COMMANDS = {
    **OURS,
    "pstack-mixed --capture ptrace": (PSTACK, "--no-group", "--capture", "ptrace"),
    "py-spy dump --native": (installed(matrix.PY_SPY), "dump", "--native", "-p"),
    "pystack remote": (installed(matrix.PYSTACK), "remote"),
    "pystack remote --native": (matrix.PYSTACK, "remote", "--native"),
    "eu-stack (no Python frames)": ("eu-stack", "-p"),
}
WITH_PYTHON = {name: command for name, command in COMMANDS.items() if command[0] != "eu-stack"}


def milliseconds(*command):
    start = time.perf_counter()
    output = run(*command).stdout
    assert max(output.count("descend"), output.count("through_c")) >= ROUND_TRIPS, output
    return 1000 * (time.perf_counter() - start)


def measure(title, commands, target):
    times = {name: [] for name in commands}
    with target:
        for round_number in range(RUNS):
            for name, command in in_turn(commands, round_number):
                times[name].append(milliseconds(*command, target.pid))
    print_table(f"One dump: {title}", "ms", times)


measure("one blocked thread", COMMANDS,
        interpreter("system").start("deep.py", ROUND_TRIPS, "poll", "main").wait_until_blocked())
measure("one running thread", COMMANDS, start_spinning())
measure("500 threads, of which one runs", COMMANDS, start_spinning(blocked_threads=499))
for wait in "lock", "ctypes":
    measure(f"500 threads that wait in {wait}", WITH_PYTHON,
            interpreter("system").start("waiting_crowd.py", 500, wait).wait_until_blocked())
measure("one running thread of PyPy", OURS, start_spinning(python="pypy-3.9"))
