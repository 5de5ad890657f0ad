"""How much sampling at the default rate slows a program that does little but switch contexts."""

import math
import statistics

from common import ROUNDS, interpreter
from harness import start_sampler, wait_for_ticks

SECONDS = 0.2
# The machine's speed drifts, so there are many short turns, and each is compared with those before and after it.
TURNS_PER_ROUND = 30
US_PER_SECOND = 1e6
PERCENT = 100


def trip_time(target):
    return SECONDS * US_PER_SECOND / int(target.ask(SECONDS))


def sampled_trip_time(target, way):
    with start_sampler(target, "-r", 100, "--subprocesses", "--capture", way) as sampler:
        wait_for_ticks(sampler, 2)
        return trip_time(target)


print("\nA round trip through two pipes, with both processes sampled at 100 Hz")
with interpreter("system").start("ping_pong.py") as players:
    for each_way in "kernel", "ptrace":
        alone, slowdowns = [trip_time(players)], []
        for _ in range(ROUNDS * TURNS_PER_ROUND):
            sampled = sampled_trip_time(players, each_way)
            alone.append(trip_time(players))
            slowdowns.append(PERCENT * (sampled / statistics.mean(alone[-2:]) - 1))
        error = statistics.stdev(slowdowns) / math.sqrt(len(slowdowns))
        print(f"  --capture {each_way}: {statistics.median(alone):.2f} us alone; slower by "
              f"{statistics.mean(slowdowns):.1f}% on average (standard error {error:.1f}), "
              f"{statistics.median(slowdowns):.1f}% in the median", flush=True)
