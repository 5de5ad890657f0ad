"""make bench: the time that a target loses for each sample, by its own clock, beside py-spy and a bare stop."""

import collections
import os
import re
import statistics
import sys
import tempfile

import matrix
from harness import SAMPLER, TOOLS, parse_folded, python_at, run

RATE = 1000
SECONDS = 3
WINDOW = SECONDS + 2  # the target watches its clock while a tool starts, records and ends
ROUNDS = int(os.environ.get("ROUNDS", 5))
ROUND_TRIPS = 10
NS_PER_US = 1000


def whole_stacks(folded):
    """A sample counts only if it has the leaf and every round trip."""
    def count_frames(stack, name):
        return sum(bool(re.match(rf"{name}\b", frame)) for frame in stack)
    return sum(count for stack, count in parse_folded(folded).items()
               if count_frames(stack, "descend") == ROUND_TRIPS + 1 and count_frames(stack, "through_c") == ROUND_TRIPS
               and count_frames(stack, "(native|compiled)_watch_clock"))


def bare_stop(pid):
    return int(run(TOOLS / "bare_stop", pid, RATE, SECONDS).stdout)


def ours(pid):
    return whole_stacks(run(SAMPLER, "-p", pid, "-r", RATE, "-d", SECONDS, "-f", "folded").stdout)


def py_spy(pid):
    # It counts its duration in samples, and so runs over when it cannot hold the rate. It writes on SIGINT.
    with tempfile.NamedTemporaryFile("r") as output:
        run("timeout", "--preserve-status", "--foreground", "-s", "INT", SECONDS, matrix.PY_SPY, "record", "--native",
            "-p", pid, "-r", RATE, "-f", "raw", "-o", output.name)
        return whole_stacks(output.read())


def lost_during(target, tool):
    assert target.ask(WINDOW * 10**9) == "spinning"
    samples = tool(target.pid)
    return int(target.read_line()), samples


def main():
    tools = {"bare ptrace stop": bare_stop, "poorman-sample": ours}
    if matrix.PY_SPY.exists():
        tools[run(matrix.PY_SPY, "--version").stdout.strip() + " --native"] = py_spy
    else:
        print(f"py-spy {matrix.HOW_TO_INSTALL}", file=sys.stderr)
    python = python_at(matrix.interpreters()["system"])
    targets = [(python, "c", tools)]
    if matrix.BENCH_PYPY.exists():
        pypy = python_at(matrix.BENCH_PYPY)
        targets += [(pypy, "c", {"ours on PyPy, in C": ours}), (pypy, "compiled", {"ours on PyPy, compiled": ours})]
    else:
        print(f"PyPy {matrix.HOW_TO_INSTALL}", file=sys.stderr)

    results = collections.defaultdict(list)
    for _ in range(ROUNDS):
        for interpreter, loop, its_tools in targets:
            with interpreter.start("lose_time.py", loop) as target:
                background, _ = lost_during(target, lambda pid: 0)
                for name, tool in its_tools.items():
                    lost, samples = lost_during(target, tool)
                    results[name].append(((lost - background) / samples / NS_PER_US, samples / SECONDS))

    print(f"CPython {python.release}, {ROUND_TRIPS} Python/C round trips, {RATE} Hz, {ROUNDS} rounds of {SECONDS} s\n")
    print(f"{'':24} {'us lost a sample':>16} {'least':>8} {'most':>8} {'samples/s':>10} {'ratio':>7}")
    reference = statistics.median(lost for lost, _ in results["poorman-sample"])
    for name, rounds in results.items():
        losses, rates = zip(*rounds)
        median = statistics.median(losses)
        print(f"{name:24} {median:16.1f} {min(losses):8.1f} {max(losses):8.1f} {statistics.median(rates):10.0f} "
              f"{median / reference:7.2f}")


if __name__ == "__main__":
    main()
