"""What large libraries and many processes cost us."""

import statistics
import time

import large
import matrix
from baseline import in_turn, our_rows
from common import ROUNDS, installed, interpreter, print_table
from harness import PSTACK, TARGETS, Target, has_kernels_copy, wait_until
from large import measured, record

WAYS = ["kernel"] * has_kernels_copy() + ["ptrace"]
SETTINGS = {f"{way}, {mode}": ("--capture", way, "--mode", mode) for way in WAYS for mode in ("cpu", "wall")}
SECONDS = 5
SECONDS_FOR_PEAK = 2
DUMPS = 11
LARGE = matrix.special_interpreters()["large"]


def peak_of_recording(target, setting):
    """A median, since now and then a sample meets a library with much debug information."""
    return statistics.median(record("-p", target.pid, "--subprocesses", "-d", SECONDS_FOR_PEAK, *setting).megabytes
                             for _ in range(ROUNDS))


def peaks(python, what, forks, **options):
    with large.start(python, what, forks, **options) as target:
        found = {name: peak_of_recording(target, setting) for name, setting in SETTINGS.items()}
        found["pstack-mixed"] = measured(PSTACK, "--subprocesses", target.pid).megabytes
        large.stop_family(target)
        found["ptrace, wall; all stopped"] = peak_of_recording(target, SETTINGS["ptrace, wall"])
        return found


def compare_peaks(title, python, what, forks, **options):
    one, many = (peaks(python, what, count, **options) for count in (0, forks))
    print(f"\nPeak memory with --subprocesses: {title}\n{'in MB':36}{'alone':>12}{f'{forks} forks':>10}{'ratio':>9}")
    for name in one:
        print(f"  {name:34}{one[name]:12.0f}{many[name]:10.0f}{many[name] / one[name]:9.2f}", flush=True)


def print_missed(title, *target):
    shares = {name: [] for name in SETTINGS}
    for _ in range(ROUNDS):
        for name, setting in SETTINGS.items():
            stats = record(*setting, *target).stats
            shares[name].append(100 * stats["ticks_missed"] / stats["ticks"])
    print(f"\nTicks missed at 100 Hz: {title}\n{'in %':36}{'mean':>12}{'most':>10}")
    for name, values in shares.items():
        print(f"  {name:34}{sum(values) / len(values):12.1f}{max(values):10.1f}", flush=True)


def compare_dumps(target):
    commands = {**{name: (program,) for name, program in our_rows("pstack-mixed", PSTACK).items()},
                "py-spy dump --native": (installed(matrix.PY_SPY), "dump", "--native", "-p")}
    times = {name: [] for name in commands}
    megabytes = dict.fromkeys(commands, 0)

    def dump_in_libtorch(name, command):
        start = time.perf_counter()
        result = measured(*command, target.pid)
        if "libtorch_cpu.so" not in result.stdout:
            return False
        times[name].append(1000 * (time.perf_counter() - start))
        megabytes[name] = max(megabytes[name], result.megabytes)
        return True
    for round_number in range(DUMPS):
        for name, command in in_turn(commands, round_number):
            wait_until(lambda: dump_in_libtorch(name, command), "a dump meets the thread in libtorch")
    print_table("One dump: libtorch on the stack", "ms", times,
                {name: f"{most:.0f} MB at most" for name, most in megabytes.items()})


compare_peaks("sleeping Pythons", interpreter("system").path, "plain", 200, idle="all")
if LARGE.exists():
    compare_peaks("PyTorch at work", LARGE, "torch", 16, wrapper=["nice"])
    for what in "torch", "jax":
        with large.start(LARGE, what) as target:
            print_missed(f"{SECONDS} s of {what} at work", "-p", target.pid, "-d", SECONDS)
            if what == "torch":
                compare_dumps(target)
        print_missed(f"python -c 'import {what}'", "--", LARGE, "-c", f"import {what}")
    with Target(LARGE, TARGETS / "generated_kernels.py") as target:
        print_missed(f"{SECONDS} s of torch in generated kernels", "-p", target.pid, "-d", SECONDS)
else:
    print(f"\nPyTorch and JAX are left out, since {LARGE} is missing; `make check-large` installs it")
