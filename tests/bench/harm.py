"""How often each way of capturing costs a target data. Arguments pick the ways."""

import collections
import json
import sys

from common import interpreter
from harness import SAMPLER, SCRATCH, run
from trials import CALLERS, CALLS, bytes_lost_by_print, count_calls, dump_errors, start_calls

PRINTS = 200
SAMPLES = 100_000
DUMPS = 20  # for each call and caller
RATE = 2000
NOTICE = "may be why that call"


def record(target, way, mode, count):
    """Gives the samples and the notices of one run that has at least `count` samples."""
    for seconds in (count / RATE * 2 ** doublings for doublings in range(1, 6)):
        before = count_calls(target).harmed
        errors = run(SAMPLER, "-p", target.pid, "--capture", way, "--mode", mode, "-r", RATE, "-d", seconds,
                     "--stats", SCRATCH / "stats").stderr
        samples = json.loads((SCRATCH / "stats").read_text())["samples"]
        yield samples, count_calls(target).harmed - before, errors.count(NOTICE)
        count -= samples
        if count <= 0:
            return


def measure(python, way):
    print(f"\n--capture {way}")
    losses = sum(bytes_lost_by_print(python, way) > 0 for _ in range(PRINTS))
    print(f"  print: output lost in {losses} of {PRINTS} runs")
    print(f"  {'':24}{'runs':>6}{'samples':>9}{'cut short':>11}{'most in a run':>15}{'reported':>10}"
          f"{'dumps':>9}{'cut short':>11}{'reported':>10}")
    modes = "cpu", "wall"
    for caller in CALLERS:
        for call in CALLS:
            with start_calls(python, call, caller) as target:
                runs = [each for mode in modes
                        for each in record(target, way, mode, SAMPLES // (len(CALLS) * len(CALLERS) * len(modes)) + 1)]
                before = count_calls(target).harmed
                dump_notices = dump_errors(target, way, DUMPS).count(NOTICE)
                by_dumps = count_calls(target).harmed - before
            sums = collections.namedtuple("Sums", "samples harmed notices")(*map(sum, zip(*runs)))
            print(f"  {call + ', ' + caller:24}{len(runs):6}{sums.samples:9}{sums.harmed:11}"
                  f"{max(harmed for _, harmed, _ in runs):15}{sums.notices:10}{DUMPS:9}{by_dumps:11}{dump_notices:10}",
                  flush=True)


for each_way in sys.argv[1:] or ["kernel", "ptrace"]:
    measure(interpreter("system"), each_way)
