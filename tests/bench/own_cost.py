"""What the sampler itself takes: CPU time, how that grows, and memory. Arguments pick some of the three."""

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import matrix
from common import ROUNDS, installed, interpreter, print_table, start_spinning
from harness import PSTACK, SAMPLER, SCRATCH, TOOLS, Target, build, start_sampler

WARM_UP, SECONDS = 1, 4
BLINK_PERIOD = 0.05
POLL_PERIOD = 0.001
MEMORY_SECONDS = int(os.environ.get("MEMORY_SECONDS", 60))


def cpu_seconds(pid):
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def percent_of_a_core(target, *options):
    with start_sampler(target, "-o", os.devnull, *options) as sampler:
        time.sleep(WARM_UP)
        before = cpu_seconds(sampler.pid)
        time.sleep(SECONDS)
        return 100 * (cpu_seconds(sampler.pid) - before) / SECONDS


def while_sampling(*options, **shape):
    with start_spinning(**shape) as target:
        return [percent_of_a_core(target, *options) for _ in range(ROUNDS)]


def start(*command):
    return subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def usage_of(process):
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, process.args
    return usage


def cpu_milliseconds(*command):
    return [1000 * sum(usage_of(start(*command))[:2]) for _ in range(ROUNDS)]


def bare_stops():
    with start_spinning() as target:
        return [each / (10 * SECONDS) for each in cpu_milliseconds(TOOLS / "bare_stop", target.pid, 100, SECONDS)]


def while_blinking():
    with interpreter("system").start("crowd.py", 1000) as target:
        def blink():
            while not done.wait(BLINK_PERIOD):
                target.ask("blink")
        done = threading.Event()
        blinker = threading.Thread(target=blink)
        blinker.start()
        shares = [percent_of_a_core(target, "-r", 100) for _ in range(ROUNDS)]
        done.set()
        blinker.join()
        return shares


def cpu():
    print_table("Our own CPU at 100 Hz, with one busy thread", "% of a core", {
        "a bare ptrace stop": bare_stops(),
        "alone": while_sampling("-r", 100),
        "alone, -f folded": while_sampling("-r", 100, "-f", "folded"),
        "beside 1,000 blocked, -f folded": while_sampling("-r", 100, "-f", "folded", blocked_threads=1000),
        "beside 100 blocked": while_sampling("-r", 100, blocked_threads=100),
        "beside 1,000 blocked": while_sampling("-r", 100, blocked_threads=1000),
        "beside 100 blocked, --mode wall": while_sampling("-r", 100, "--mode", "wall", blocked_threads=100),
        "beside 1,000 blocked, --mode wall": while_sampling("-r", 100, "--mode", "wall", blocked_threads=1000),
        "beside 1,000 blocked, --mode gil": while_sampling("-r", 100, "--mode", "gil", blocked_threads=1000),
        "none busy, 1,000 that wake in turn": while_blinking()})


def dump_with_modules(count):
    library = build("libfirst.so", "swapped.c", "-shared", "-fPIC", "-DFUNCTION=in_first")
    copies = [shutil.copy(library, SCRATCH / f"lib{number}.so") for number in range(count)]
    script = "import ctypes, sys; kept = list(map(ctypes.CDLL, sys.argv[1:])); print(flush=True); input()"
    with Target(interpreter("system").path, "-c", script, *copies).wait_until_blocked() as target:
        return cpu_milliseconds(PSTACK, target.pid)


def growth():
    print_table("Our own CPU at 1,000 Hz, by depth", "% of a core",
                {f"{count:,} round trips": while_sampling(round_trips=count) for count in (10, 100, 1000)})
    print_table("CPU for a dump, by modules", "ms",
                {f"{count:,} libraries": dump_with_modules(count) for count in (100, 1000)})
    with interpreter("system").start("work.py", "new_code") as target:
        print_table("CPU for a profile in which nearly every stack is new, by stacks", "ms", {
            f"{seconds * 4000:,.0f} samples": cpu_milliseconds(SAMPLER, "-p", target.pid, "-r", 4000, "-d", seconds,
                                                               "-f", "pprof")
            for seconds in (0.5, 5)})


def peak_megabytes(process):
    """By its own high-water mark: that of wait4 starts from ours."""
    peak = 0
    while process.poll() is None:
        found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(found[1]) if found else peak
        time.sleep(POLL_PERIOD)
    assert process.returncode == 0, process.args
    return [peak / 1024]


def memory():
    def peak_of(*command):
        with interpreter("science").start("matrix_product.py", "svd", env={"OPENBLAS_NUM_THREADS": "1"}) as target:
            return peak_megabytes(start(*command, "-p", target.pid, "-o", os.devnull))

    print_table("Peak memory, sampling numpy at 100 Hz", "MB", {
        f"poorman-sample, {MEMORY_SECONDS} s": peak_of(SAMPLER, "-d", MEMORY_SECONDS, "-f", "folded"),
        f"poorman-sample, {10 * MEMORY_SECONDS} s": peak_of(SAMPLER, "-d", 10 * MEMORY_SECONDS, "-f", "folded"),
        f"py-spy record --native, {MEMORY_SECONDS} s": peak_of(installed(matrix.PY_SPY), "record", "--native", "-d",
                                                               MEMORY_SECONDS, "-f", "raw")})


for chosen in sys.argv[1:] or ["cpu", "growth", "memory"]:
    globals()[chosen]()
