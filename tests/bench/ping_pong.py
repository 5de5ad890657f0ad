"""How much sampling at the default rate slows a program that does little but switch contexts."""

import collections
import contextlib

from common import ROUNDS, interpreter, print_table
from harness import start_sampler, wait_for_ticks

SECONDS = 0.5
TURNS_PER_ROUND = 12  # many short turns, since the machine's speed drifts
US_PER_SECOND = 1e6
WAYS = {"no sampler": None, "poorman-sample --capture kernel": "kernel", "poorman-sample --capture ptrace": "ptrace"}

times = collections.defaultdict(list)
with interpreter("system").start("ping_pong.py") as target:
    for turn in range(ROUNDS * TURNS_PER_ROUND):
        for name, way in list(WAYS.items())[::-1 if turn % 2 else 1]:
            with contextlib.ExitStack() as stack:
                if way:
                    sampler = stack.enter_context(start_sampler(target, "-r", 100, "--subprocesses", "--capture", way))
                    wait_for_ticks(sampler, 2)
                target.ask(SECONDS / 10)
                times[name].append(SECONDS * US_PER_SECOND / int(target.ask(SECONDS)))
print_table("A round trip through two pipes, with both processes sampled at 100 Hz", "us",
            {name: times[name] for name in WAYS})
