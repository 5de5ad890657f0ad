"""Runs targets/pools.py, and says where the samples of its pools went."""

import collections
import json

from harness import TARGETS, Target, build, functions

MARKER = "<native worker, inferred>"
LINES = "first", "second"
APART = "apart"
# For each package: the interpreter that has it.
PACKAGES = {"openblas": "science", "polars": "tooling", "arrow": "large", "duckdb": "large", "torch": "large",
            "sklearn": "large", "jax": "large"}
TWO_THREADS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "2")


def start_package(python, scene):
    return Target(python.path, TARGETS / "pools.py", scene, env=TWO_THREADS)


def start_scene(python, scene, *arguments, env=None):
    library = build("libpools.so", "pools.c", "-g", "-shared", "-fPIC", "-fopenmp", "-fno-ipa-icf", "-fno-ipa-cp")
    return Target(python.path, TARGETS / "pools.py", scene, library, *arguments, env=env)


def has_python_frame(stack):
    return any(".py:" in frame for frame in stack)


def line_charged(stack):
    """For a worker's sample: one of LINES, "other", or APART. None for a Python thread's own."""
    names = [name.split(".")[-1] for name in functions(stack)]
    if MARKER not in stack:
        return None if has_python_frame(stack) else APART
    return next((name for name in names[:stack.index(MARKER)] if name in LINES), "other")


def charges(stacks, only_in=None):
    """Workers' samples by line_charged; all of them, or those in one native function."""
    counts = collections.Counter()
    for stack, count in stacks.items():
        if line_charged(stack) and (not only_in or only_in in functions(stack)):
            counts[line_charged(stack)] += count
    return counts


def time_spent(target):
    """By the target's own clocks: the CPU time of its other threads during each function."""
    return collections.Counter(json.loads(target.ask()))


def first_share(counts):
    return counts["first"] / (counts["first"] + counts["second"])
