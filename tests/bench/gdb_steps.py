"""What a Python breakpoint costs a program that does not hit it, and how long `mixed next` takes."""

import re

import matrix
from common import installed, interpreter, print_table
from stepping import TO_MARK, debug, marked

PAIRS = 40
ROUNDS = 7
SCRIPT = "timed_steps.py"
LINES = "a plain line", "a call of a million bytecodes", "a comprehension of as many", "a loop of as many on one line"


def at(comment):
    return f"{SCRIPT}:{marked('', comment, SCRIPT)[1]}"


def timed(command):
    return (f"python import time; start = time.perf_counter(); gdb.execute('{command}'); "
            "print('took', time.perf_counter() - start)")


def times_in(outputs):
    return [1000 * float(seconds) for seconds in re.findall(r"^took (\S+)", "".join(outputs), re.M)]


def slowdown(gdb, python):
    """Each pair of runs is a few milliseconds apart, and so meets the same load."""
    pair = "continue", f"mixed break {at('never runs')}", "continue", "mixed delete"
    times = times_in(debug(gdb, python, f"{SCRIPT} loops", *TO_MARK, "break getppid", "continue", *pair * PAIRS))
    assert len(times) == 2 * PAIRS
    return [100 * watched / plain for plain, watched in zip(times[::2], times[1::2])]


def step_times(gdb, python, remote):
    round_ = [timed("mixed next")] * len(LINES) + ["mixed next 2" if python.version >= (3, 10) else "mixed next"]
    outputs = debug(gdb, python, f"{SCRIPT} lines", *TO_MARK, timed(f"mixed break {at(LINES[0])}"), "continue",
                    "mixed delete", *round_ * ROUNDS, remote=remote)
    assert sum(output.endswith(f"# {LINES[0]}\n") for output in outputs) == ROUNDS + 1
    setting, *steps = times_in(outputs)
    return {**{line: steps[at::len(LINES)] for at, line in enumerate(LINES)}, "to set a breakpoint": [setting]}


gdbs = {name: installed(path) for name, path in matrix.GDBS.items()}
pythons = {name: interpreter(name) for name in ("conda-3.9", "system", "conda-3.14")}
slowdowns = {f"{name}, {gdb}": slowdown(gdbs[gdb], python) for name, python in pythons.items() for gdb in gdbs}
print_table("a hot loop's time with a breakpoint in it that is not hit", "%", {"without one": [100], **slowdowns})
for name, python in pythons.items():
    for gdb, path in gdbs.items():
        print_table(f"mixed next: {name}, {gdb}", "ms", step_times(path, python, False))
print_table("mixed next: system, over gdbserver", "ms", step_times(gdbs["gdb-system"], pythons["system"], True))
