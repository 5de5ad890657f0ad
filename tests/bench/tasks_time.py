"""How long a busy asyncio server is held for the stacks of 10,000 tasks."""

import statistics

import matrix
from harness import dump, python_at

TASKS = 10_000
DUMPS = 11

with python_at(matrix.interpreters()["system"]).start("servers.py", "asyncio", TASKS, "busy") as target:
    print(f"\nHeld for one dump of a busy server with {TASKS:,} tasks, median of {DUMPS}")
    for options in [], ["--locals"], ["--tasks"], ["--tasks", "--locals"]:
        held = statistics.median(dump(target, *options).get("held_us", 0) for _ in range(DUMPS))
        print(f"  {' '.join(['pstack-mixed', *options]):32}{held / 1000:8.2f} ms")
