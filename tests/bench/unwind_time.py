"""A warm native unwind, for each frame."""

from common import ROUND_TRIPS, ROUNDS, interpreter, print_table
from harness import BUILD, run

with interpreter("system").start("deep.py", ROUND_TRIPS, "spin", "main").wait_until_spinning().stop() as target:
    rounds = [map(float, run(BUILD / "obj/tests/bench/unwind_time", target.pid).stdout.split()) for _ in range(ROUNDS)]
print_table("A warm native unwind", "ns a frame", dict(zip(["ours", "libunwind-ptrace, with its cache"], zip(*rounds))))
