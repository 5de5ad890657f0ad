"""make bench: how long GDB's backtrace takes with the plugin, beside a frame filter that does nothing."""

import statistics
import sys

import matrix
from harness import SCRATCH, python_at, run_gdb

RUNS = 5
ROUND_TRIPS = 1000

# Each run starts as after a stop: neither GDB nor the plugin has the stack.
SCRIPT = """
import time


class Nothing:
    name, priority, enabled = "nothing", 100, True

    def filter(self, frames):
        return frames


plugin = gdb.frame_filters.get("mixedframes")
if not plugin:
    gdb.frame_filters["nothing"] = Nothing()
for _ in range({runs}):
    gdb.invalidate_cached_frames()
    if plugin:
        plugin.session.on_change(None)
    start = time.perf_counter()
    text = gdb.execute("bt", to_string=True)
    print(time.perf_counter() - start)
    assert text.count("through_c") == {round_trips} and text.count("[py] descend") == ({round_trips} + 1) * bool(plugin)
"""


def main():
    script = SCRATCH / "time_backtrace.py"
    script.write_text(SCRIPT.format(runs=RUNS, round_trips=ROUND_TRIPS))
    print(f"\nGDB's bt over {ROUND_TRIPS} Python/C round trips, median of {RUNS} runs\n")
    print(f"{'':12} {'idle filter, ms':>16} {'mixedframes, ms':>16} {'ratio':>7} {'its first, ms':>14}")
    with python_at(matrix.interpreters()["system"]).start("deep.py", ROUND_TRIPS, "poll", "main") as target:
        for name, gdb in matrix.GDBS.items():
            if not gdb.exists():
                print(f"{name} {matrix.HOW_TO_INSTALL}", file=sys.stderr)
                continue
            idle, ours = ([1000 * float(line) for line in
                           run_gdb(gdb, ["-p", target.pid], f"source {script}", plugin=plugin)[0].split()]
                          for plugin in (False, True))
            ratio = statistics.median(ours) / statistics.median(idle)
            print(f"{name:12} {statistics.median(idle):16.0f} {statistics.median(ours):16.0f} "
                  f"{ratio:7.2f} {ours[0]:14.0f}")


if __name__ == "__main__":
    main()
