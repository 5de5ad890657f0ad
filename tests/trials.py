"""Trials of what a way of capturing does to a target, and of the shares that it shows on a crowded machine. The tests
run a few of each, and the benchmarks enough for a figure."""

import collections
import contextlib
import os
import subprocess

from harness import PSTACK, SAMPLER, TIMEOUT, Target, build, functions, run, wait_until

CALLS = "write", "writev", "sendfile", "copy_file_range", "recv", "getrandom", "pty", "timeout"
CALLERS = "python", "mixed", "native"
WORKLOADS = "query", "openmp", "handover"
PRINTED = 10_000_000
BUSY_LOOPS = 4


def start_calls(python, call, caller):
    target = python.start("large_calls.py", build("liblarge_calls.so", "large_calls.c", "-shared", "-fPIC", "-lutil"),
                          call, caller)
    wait_until(lambda: count_calls(target).made > 1, "it makes its calls")
    return target


def count_calls(target):
    return collections.namedtuple("Calls", "made harmed")(*map(int, target.ask().split()))


def bytes_lost_by_print(python, way):
    """Unbuffered, sys.stdout ignores a short count."""
    command = [SAMPLER, "--capture", way, "-o", os.devnull, "--", python.path, "-u", "-c", f'print("x" * {PRINTED})']
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as sampler:
        counted = int(run("wc", "-c", stdin=sampler.stdout).stdout)
        assert sampler.wait(TIMEOUT) == 0
    return PRINTED + 1 - counted


def dump_errors(target, way, count):
    return "".join(run(PSTACK, "--capture", way, target.pid).stderr for _ in range(count))


@contextlib.contextmanager
def crowded_machine():
    with contextlib.ExitStack() as loops:
        for _ in range(max(BUSY_LOOPS, 2 * len(os.sched_getaffinity(0)))):
            loops.enter_context(Target("sh", "-c", "echo; while :; do :; done"))
        yield


def start_workload(python, name):
    library = build("libparallel_loop.so", "parallel_loop.c", "-g", "-shared", "-fPIC", "-fopenmp")
    return python.start("shares.py", name, library)


def true_and_shown_share(target, record):
    """`record` gives the stacks of a recording."""
    target.ask()
    stacks = record()
    shown = sum(count for stack, count in stacks.items() if target.greeting in functions(stack))
    return float(target.ask()), shown / sum(stacks.values())
