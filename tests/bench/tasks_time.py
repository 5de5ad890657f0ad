"""How long a busy asyncio server is held for a dump."""

from common import interpreter, print_table
from harness import dump

TASKS = 10_000
DUMPS = 11
US_PER_MS = 1000

with interpreter("system").start("servers.py", "asyncio", TASKS, "busy") as target:
    print_table(f"Held for one dump of a busy server with {TASKS:,} tasks", "ms", {
        " ".join(["pstack-mixed", *options]): [dump(target, *options).get("held_us", 0) / US_PER_MS
                                               for _ in range(DUMPS)]
        for options in ([], ["--locals"], ["--tasks"], ["--tasks", "--locals"])})
