"""What --workers does for real pools: the samples left without a Python frame, and the shares of two lines."""

import harness
from common import interpreter
from pools import PACKAGES, charges, first_share, has_python_frame, start_package, time_spent

SECONDS = 4
RATE = 250


def without_python(stacks):
    return sum(count for stack, count in stacks.items() if not has_python_frame(stack)) / sum(stacks.values())


print(f"\nNative pools, in %{'No Python frame':>25}{'With --workers':>16}{'The first line':>16}{'By its clock':>14}")
for scene, name in PACKAGES.items():
    with start_package(interpreter(name), scene) as target:
        for harness.capture in "kernel", "ptrace":
            plain = harness.sample(target, seconds=SECONDS, rate=RATE).stacks
            before = time_spent(target)
            charged = harness.sample(target, "--workers", seconds=SECONDS, rate=RATE).stacks
            truth = first_share(time_spent(target) - before)
            print(f"  {scene + ', ' + harness.capture:25}{without_python(plain):16.0%}{without_python(charged):16.0%}"
                  f"{first_share(charges(charged)):16.0%}{truth:14.0%}", flush=True)
