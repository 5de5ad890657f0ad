"""What reading tasks costs a busy asyncio program: the hold of a dump, and the slowdown under a profile."""

import json
import os
import signal
import statistics
import time
from pathlib import Path

from common import ROUNDS, interpreter, print_table
from harness import SCRATCH, dump, finish, start_sampler, wait_for_ticks

TASKS = 10_000
DUMPS = 11
US_PER_MS = 1000
PROFILED_TASKS = 1000
WINDOWS = 20 * ROUNDS
WINDOW_SECONDS = 0.1
DEFAULT_RATE = 100


def time_dumps():
    with interpreter("system").start("servers.py", "asyncio", TASKS, "busy") as target:
        print_table(f"Held for one dump of a busy server with {TASKS:,} tasks", "ms", {
            " ".join(["pstack-mixed", *options]): [
                dump(target, "--capture", "ptrace", *options).get("held_us", 0) / US_PER_MS for _ in range(DUMPS)]
            for options in ([], ["--locals"], ["--tasks"], ["--tasks", "--locals"])})


def time_for_a_turn(target):
    """Wall time and CPU time."""
    before = target.ask().split()
    time.sleep(WINDOW_SECONDS)
    turns, wall, cpu = (float(new) - float(old) for new, old in zip(target.ask().split(), before))
    return wall / turns, cpu / turns


def slowdowns(target, sampler):
    """In percent, for each pair of windows. A machine's speed drifts by more than 1%, but little within a pair."""
    for _ in range(WINDOWS):
        sampled = time_for_a_turn(target)
        sampler.send_signal(signal.SIGTSTP)
        os.waitid(os.P_PID, sampler.pid, os.WSTOPPED)
        alone = time_for_a_turn(target)
        sampler.send_signal(signal.SIGCONT)
        yield [100 * (one / other - 1) for one, other in zip(sampled, alone)]


def share_of_cpu(sampler):
    """In percent. A target that shares its CPU with the sampler loses this much, whatever else the machine does."""
    def run_time():
        return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{sampler.pid}/task").glob("*/schedstat"))
    before, start = run_time(), time.monotonic_ns()
    time.sleep(ROUNDS)
    return 100 * (run_time() - before) / (time.monotonic_ns() - start)


def summarise(values):
    """The median, and about its standard error: that is the spread of the middle half over the root of the count."""
    low, median, high = statistics.quantiles(values, n=4)
    return f"{median:8.2f} ± {(high - low) / len(values) ** 0.5:4.2f}"


def time_profiles():
    print(f"\nSlowdown of {PROFILED_TASKS:,} busy tasks at the default rate, in percent\n"
          f"{'':36}{'wall time':>15}{'CPU time':>15}{'looks a second':>16}{'our CPU':>9}")
    stats = SCRATCH / "stats.json"
    for options in (["--mode", "wall"], ["--tasks"], ["--mode", "wall", "--capture", "ptrace"],
                    ["--tasks", "--capture", "ptrace"]):
        with interpreter("system").start("task_turns.py", PROFILED_TASKS) as target:
            with start_sampler(target, "-r", DEFAULT_RATE, "--stats", stats, *options) as sampler:
                wait_for_ticks(sampler, DEFAULT_RATE)
                wall, cpu = zip(*slowdowns(target, sampler))
                own_cpu = share_of_cpu(sampler)
                sampler.send_signal(signal.SIGINT)
                finish(sampler)
        counts = json.loads(stats.read_text())
        looks = counts.get("task_looks", 0) / (counts["ticks"] - counts["ticks_missed"]) * DEFAULT_RATE
        print(f"  {' '.join(options):34}{summarise(wall)}{summarise(cpu)}{looks:16.0f}{own_cpu:9.2f}", flush=True)


if __name__ == "__main__":
    time_dumps()
    time_profiles()
