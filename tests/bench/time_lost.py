"""The time that a target loses for each sample, by its own clock. Arguments pick some of the cases."""

import collections
import contextlib
import functools
import os
import re
import statistics
import sys
import tempfile

import matrix
from baseline import in_turn, our_rows
from common import ROUND_TRIPS, ROUNDS, installed, interpreter, print_table
from harness import SAMPLER, SCRATCH, TOOLS, Target, parse_folded, run

SECONDS = 2
WINDOW = SECONDS + 1  # the target watches its clock while a tool starts, records and ends
NS_PER_US = 1000


def whole_stacks(stacks, has_native=True):
    """A sample counts only if it has the leaf and every round trip."""
    def count_frames(stack, name):
        return sum(bool(re.search(rf"(^|:){name}\b", frame)) for frame in stack)
    return sum(count for stack, count in stacks.items() if count_frames(stack, "descend") == ROUND_TRIPS + 1 and (
        not has_native or (count_frames(stack, "through_c") == ROUND_TRIPS
                           and count_frames(stack, "(native|compiled)_count_losses"))))


def bare_stop(pid, rate):
    return int(run(TOOLS / "bare_stop", pid, rate, SECONDS).stdout)


def empty_timer(pid, rate):
    return int(run(TOOLS / "empty_timer", rate, SECONDS).stdout)


def ours(pid, rate, *options, program=SAMPLER):
    return whole_stacks(parse_folded(run(program, "-p", pid, "-r", rate, "-d", SECONDS, "-f", "folded",
                                         *options).stdout))


def ours_wall(pid, rate):
    return ours(pid, rate, "--mode", "wall")


def by_ptrace(pid, rate):
    return ours(pid, rate, "--capture", "ptrace")


def until_interrupted(*command):
    """What it has written to the file that follows the command."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as output:
        run("timeout", "--preserve-status", "--foreground", "-s", "INT", SECONDS, *command, output.name, check=False)
        return output.read()


# It counts its duration in samples, and so runs over when it cannot hold the rate.
def py_spy(pid, rate):
    return whole_stacks(parse_folded(until_interrupted(
        installed(matrix.PY_SPY), "record", "--native", "-p", pid, "-r", rate, "-f", "raw", "-o")))


# It writes a line for each sample, and leaves naming the native frames to another program.
def austinp(pid, rate):
    lines = until_interrupted(installed(matrix.AUSTINP), "-p", pid, "-i", 10**6 // rate, "-o").split("\n")
    return whole_stacks(collections.Counter(tuple(line.split(";")) for line in lines), has_native=False)


def pythons_own(pid, rate):
    output = SCRATCH / "own.folded"
    run(interpreter("conda-3.15").path, "-m", "profiling.sampling", "attach", "--blocking", "--collapsed", "-r", rate,
        "-d", SECONDS, "-o", output, pid)
    return whole_stacks(parse_folded(output.read_text()), has_native=False)


OURS = {name: functools.partial(ours, program=program) for name, program in our_rows("poorman-sample", SAMPLER).items()}
BOTH_WAYS = {**OURS, "poorman-sample --capture ptrace": by_ptrace, "empty timer interrupt": empty_timer}
BARE, PY_SPY = {"bare ptrace stop": bare_stop}, {"py-spy record --native": py_spy}
Case = collections.namedtuple("Case", "title tools rate python loop blocked_threads busy_cores",
                              defaults=(1000, "system", "c", 0, 0))
CASES = {
    "plain": Case("1,000 Hz", {**BOTH_WAYS, **BARE, **PY_SPY, "austinp": austinp}),
    "crowd": Case("1,000 Hz, beside 200 blocked threads",
                  {**BOTH_WAYS, "poorman-sample --mode wall": ours_wall, **BARE, **PY_SPY}, blocked_threads=200),
    "fast": Case("10,000 Hz", {**BOTH_WAYS, **BARE}, rate=10000),
    "own": Case("1,000 Hz, CPython 3.15", {**OURS, "profiling.sampling --blocking": pythons_own}, python="conda-3.15"),
    "busy": Case("1,000 Hz, with every core busy", {**BOTH_WAYS, **BARE, **PY_SPY},
                 busy_cores=len(os.sched_getaffinity(0)) - 1),
    "pypy": Case("1,000 Hz, PyPy in C", {**OURS, **BARE}, python="pypy-3.9"),
    "pypy-jit": Case("1,000 Hz, PyPy in compiled code", {**OURS, **BARE}, python="pypy-3.9", loop="compiled"),
}


def watch(target, tool):
    assert target.ask(WINDOW * 10**9) == "spinning"
    samples = tool(target.pid)
    return (*map(int, target.read_line().split()), samples)


def measure(case):
    losses, rates = collections.defaultdict(list), collections.defaultdict(list)
    with contextlib.ExitStack() as processes:
        for _ in range(case.busy_cores):
            processes.enter_context(Target("sh", "-c", "echo; while :; do :; done"))
        target = processes.enter_context(
            interpreter(case.python).start("lose_time.py", case.loop, ROUND_TRIPS, case.blocked_threads))
        for round_number in range(ROUNDS):
            background, _, _ = watch(target, lambda pid: 0)
            for name, tool in in_turn(case.tools, round_number):
                lost, jumps, samples = watch(target, functools.partial(tool, rate=case.rate))
                # Two samples between which the target did not run are one jump of its clock.
                samples = min(samples, jumps)
                losses[name].append((lost - background) / samples / NS_PER_US)
                rates[name].append(samples / SECONDS)
    print_table(f"Time lost for each sample: {case.title}", "us", losses,
                {name: f"{statistics.median(values):.0f} samples/s" for name, values in rates.items()})


for chosen in sys.argv[1:] or CASES:
    measure(CASES[chosen])
