"""A warm native unwind, for each frame."""

from baseline import in_turn, our_rows
from common import ROUND_TRIPS, ROUNDS, interpreter, print_table
from harness import BUILD, run

OURS, THEIRS = "ours", "libunwind-ptrace, with its cache"
programs = our_rows(OURS, BUILD / "obj/tests/bench/unwind_time")
times = {name: [] for name in (*programs, THEIRS)}
with interpreter("system").start("deep.py", ROUND_TRIPS, "spin", "main").wait_until_spinning().stop() as target:
    for round_number in range(ROUNDS):
        for name, program in in_turn(programs, round_number):
            ours, theirs = map(float, run(program, target.pid).stdout.split())
            times[name].append(ours)
            if name == OURS:
                times[THEIRS].append(theirs)
print_table("A warm native unwind", "ns a frame", times)
