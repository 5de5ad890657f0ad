"""What the benchmarks share."""

import os
import statistics
import sys

import matrix
from harness import python_at

ROUNDS = int(os.environ.get("ROUNDS", 5))
ROUND_TRIPS = 10


def installed(path):
    if not path.exists():
        sys.exit(f"{path} {matrix.HOW_TO_INSTALL}")
    return path


def interpreter(name):
    return python_at(installed({**matrix.interpreters(), **matrix.special_interpreters()}[name]))


def start_spinning(round_trips=ROUND_TRIPS, blocked_threads=0, python="system"):
    target = interpreter(python).start("lose_time.py", "c", round_trips, blocked_threads)
    assert target.ask(10**13) == "spinning"
    return target


def print_table(title, unit, results, notes=None):
    """`results` has a list of measurements for each name. Ratios are to the first."""
    print(f"\n{title}\n{'':36}{unit:>12}{'least':>10}{'most':>10}{'ratio':>9}")
    reference = statistics.median(next(iter(results.values())))
    for name, values in results.items():
        median = statistics.median(values)
        print(f"  {name:34}{median:12.2f}{min(values):10.2f}{max(values):10.2f}{median / reference:9.2f}"
              f"  {(notes or {}).get(name, '')}".rstrip(), flush=True)
