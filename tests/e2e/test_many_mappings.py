"""Targets with thousands of executable mappings."""

import re

import pytest

from harness import PSTACK, SAMPLER, Target, build, run, run_gdb, wait_until

FEW, MANY = 100, 5000


def mappings(kind, count, directory):
    env = {"LD_PRELOAD": str(build("libmany.so", "many_mappings.c", "-shared", "-fPIC")), "MAPPINGS": str(count)}
    if kind == "files":
        for number in range(count):
            (directory / str(number)).write_bytes(b"\xc3")
    mapped = {"files": str(directory), "library": env["LD_PRELOAD"]}
    return {**env, "MAPPED": mapped[kind]} if kind in mapped else env


def resident_size(target):
    """Of the mappings that have one executable page and no more."""
    return sum(int(size) for size in re.findall(r" r-xp .*\nSize: +4 kB\n(?:.*\n)*?Rss: +(\d+)", target.proc("smaps")))


def reads(target, tmp_path):
    """How often a dump reads the target's memory or opens a file."""
    run("strace", "-f", "-o", tmp_path / "calls", "-e", "process_vm_readv,openat,openat2", PSTACK,
        "--capture", "ptrace", target.pid, env={"ASAN_OPTIONS": "detect_leaks=0"})
    return len((tmp_path / "calls").read_text().splitlines())


def profile_of(target):
    return run(SAMPLER, "-p", target.pid, "-d", 0.3, "--mode", "wall", "-f", "folded").stdout


# Without a runtime, all libraries are searched for one.
@pytest.mark.needs("strace")
@pytest.mark.parametrize("kind, has_python", [("anonymous", True), ("files", False), ("library", True)])
def test_mappings_off_the_stack_are_left_alone(system_python, kind, has_python, tmp_path):
    counts = []
    for count in FEW, MANY:
        env = mappings(kind, count, tmp_path)
        with (system_python.start("deep.py", 1, "poll", "main", env=env) if has_python else
              Target(build("stacks", "stacks.c", "-g", "-pthread"), "plain", "poll", env=env)) as target:
            before = resident_size(target.wait_until_blocked())
            counts.append(reads(target, tmp_path))
            wait_until(lambda: "poll" in profile_of(target), "it is sampled")
            assert resident_size(target) == before
    assert counts[1] < counts[0] + FEW


@pytest.mark.needs("strace")
@pytest.mark.parametrize("gdb", ["gdb-system"], indirect=True)
def test_files_that_a_gcore_only_lists_are_not_opened(gdb, tmp_path):
    env = mappings("files", FEW, tmp_path)
    with Target(build("stacks", "stacks.c", "-g", "-pthread"), "plain", "poll", env=env) as target:
        run_gdb(gdb, ["-p", target.pid], f"gcore {tmp_path}/core", plugin=False)
    result = run("strace", "-e", "openat,openat2", PSTACK, "--core", tmp_path / "core")
    assert "outer" in result.stdout and "libmany.so" in result.stderr and f"{tmp_path}/0" not in result.stderr
