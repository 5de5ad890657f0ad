"""How long GDB's backtrace takes with the plugin, beside a frame filter that does nothing."""

import matrix
from common import installed, interpreter, print_table
from harness import SCRATCH, run_gdb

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

script = SCRATCH / "time_backtrace.py"
script.write_text(SCRIPT.format(runs=RUNS, round_trips=ROUND_TRIPS))
with interpreter("system").start("deep.py", ROUND_TRIPS, "poll", "main") as target:
    for name, gdb in matrix.GDBS.items():
        outputs = {title: run_gdb(installed(gdb), ["-p", target.pid], f"source {script}", plugin=plugin)[0]
                   for title, plugin in (("under a filter that does nothing", False), ("with the plugin", True))}
        print_table(f"bt over {ROUND_TRIPS:,} Python/C round trips: {name}", "ms",
                    {title: [1000 * float(line) for line in output.split()] for title, output in outputs.items()})
