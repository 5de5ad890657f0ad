"""A build of another git revision, to measure beside today's: `make bench BASELINE=REVISION`."""

import functools
import os
import shlex
import shutil
import sys

from harness import BUILD, SOURCE, run

REVISION = os.environ.get("BASELINE")
# The make that runs the benchmarks would pass its options on.
ENV = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}


def step(*command, cwd):
    result = run(*command, cwd=cwd, env=ENV, check=False, timeout=None)
    if result.returncode:
        sys.exit(f"BASELINE={REVISION}: `{shlex.join(map(str, command))}` failed in {cwd}:\n{result.stderr}")
    return result.stdout


@functools.cache
def commit():
    found = run("git", "rev-parse", "--verify", "--short", "--end-of-options", f"{REVISION}^{{commit}}", cwd=SOURCE,
                check=False)
    if found.returncode:
        sys.exit(f"BASELINE={REVISION}: git knows no such revision in {SOURCE}")
    return found.stdout.strip()


@functools.cache
def directory():
    """Of the baseline's build, which is made once for each commit, and is configured as today's build is."""
    path = BUILD / "obj/baseline" / commit()
    options = step("./config.status", "--config", cwd=BUILD)
    finished = path / ".configured-with"
    if not finished.exists() or finished.read_text() != options:
        print(f"Building {REVISION} in {path}", flush=True)
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir(parents=True)
        step("git", "archive", "-o", path / "source.tar", commit(), cwd=SOURCE)
        step("tar", "--touch", "-xf", "source.tar", cwd=path)
        step("./configure", *shlex.split(options), cwd=path)
        step("make", f"-j{len(os.sched_getaffinity(0))}", "all", "obj/tests/bench/unwind_time", cwd=path)
        finished.write_text(options)
    return path


def our_rows(name, program):
    """The first rows of a table, with the program for each: today's, and then the baseline's if there is one."""
    return {name: program, **({f"{name} at {commit()}": directory() / program.relative_to(BUILD)} if REVISION else {})}


def in_turn(rows, round_number):
    """The items of `rows`, which start with our_rows(). The baseline goes first in every other round, so that neither
    build always finds the machine as the other left it."""
    items = list(rows.items())
    return [items[1], items[0], *items[2:]] if REVISION and round_number % 2 else items
