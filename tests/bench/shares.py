"""How far a CPU profile strays from the target's own CPU clocks while other programs keep every core busy."""

from common import ROUNDS, interpreter
from harness import sample
from trials import WORKLOADS, crowded_machine, start_workload, true_and_shown_share

SECONDS = 20
RATE = 100
PERCENT = 100

print("\nOne function's share on a crowded machine, in percent: the truth, and then the profile's, for each round")
with crowded_machine():
    for name in WORKLOADS:
        with start_workload(interpreter("system"), name) as target:
            for way in "kernel", "ptrace":
                pairs = [true_and_shown_share(
                    target, lambda: sample(target, "--capture", way, seconds=SECONDS, rate=RATE).stacks)
                    for _ in range(ROUNDS)]
                error = sum(shown - true for true, shown in pairs) / len(pairs)
                print(f"  {name + ', ' + way:18}off by {PERCENT * error:+5.1f} on average ",
                      *(f" {PERCENT * true:3.0f}:{PERCENT * shown:<3.0f}" for true, shown in pairs), flush=True)
