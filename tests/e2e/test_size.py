"""Large libraries and many processes cost little."""

import json
import re
import sys
from pathlib import Path

import pytest

import large
from harness import (LIBC_MODULE, PSTACK, SAMPLER, Target, finish, functions, parse_folded, run, start_sampler,
                     wait_for_ticks, wait_until)
from large import large_library, measured, record

FORKS = 16
NAMES_MEGABYTES = 14  # of the large library


def start_in_library(python, forks=0):
    target = large.start(python.path, large_library(), forks)
    wait_until(lambda: run(PSTACK, "--subprocesses", target.pid).stdout.count(" inner ") == forks + 1, "all wait")
    return target


def record_family(target, capture, seconds=0.1):
    return record("-p", target.pid, "--subprocesses", "--mode", "wall", "-d", seconds, "--capture", capture)


def processes_in(stacks, function=""):
    return len({stack[0] for stack in stacks if any(function in name for name in functions(stack))})


@pytest.mark.ways
def test_forks_share_a_large_library(system_python, capture):
    peaks = {}
    for forks in 0, FORKS:
        with start_in_library(system_python, forks) as target:
            recording = record_family(target, capture)
        assert processes_in(recording.stacks, "inner") == forks + 1
        assert all(functions(stack)[-2:] == ["enter", "inner"] for stack in recording.stacks)
        peaks[forks] = recording.megabytes
    assert peaks[FORKS] < 1.5 * peaks[0]


def test_dump_keeps_no_names_but_those_on_the_stack(system_python):
    with large.start(system_python.path, "plain", idle="all") as small, start_in_library(system_python) as target:
        growth = measured(PSTACK, target.pid).megabytes - measured(PSTACK, small.pid).megabytes
    assert growth < NAMES_MEGABYTES / 2


@pytest.mark.ways("ptrace")
def test_many_forks_are_all_sampled_in_a_short_recording(system_python, capture):
    """To open them takes longer than the duration."""
    forks = 100
    with large.start(system_python.path, "plain", idle="all") as target:
        alone = record_family(target, capture)
    with large.start(system_python.path, "plain", forks, idle="all") as target:
        family = record_family(target, capture, seconds=0.03)
    assert processes_in(family.stacks) == forks + 1
    assert (family.megabytes - alone.megabytes) / forks < 0.5


@pytest.mark.ways("kernel")
def test_time_that_it_takes_to_start_the_clocks_gives_no_samples(system_python, capture):
    """The busy process is the first of many to get its clock. A late end adds samples too, so one recording will do."""
    seconds, rate = 0.01, 1000

    def has_no_more_than_its_time():
        stacks = record("-p", target.pid, "--subprocesses", "-d", seconds, "-r", rate, "--capture", capture).stacks
        return 0 < sum(stacks.values()) < 1.5 * seconds * rate
    with large.start(system_python.path, "plain", 200, idle="forks") as target:
        wait_until(has_no_more_than_its_time, "a recording has only the samples of its duration")


def bytes_read(directory):
    return int(re.search(r"rchar: (\d+)", (directory / "io").read_text())[1])


@pytest.mark.ways("ptrace")
def test_large_library_is_searched_on_another_thread(system_python):
    """The kernel adds what a thread has read to its process's count when the thread ends."""
    with start_in_library(system_python) as target, start_sampler(target, "-r", 10) as sampler:
        process = Path(f"/proc/{sampler.pid}")

        def read_by_ended_threads():
            total = bytes_read(process)
            try:
                return total - sum(map(bytes_read, (process / "task").iterdir()))
            except (FileNotFoundError, ProcessLookupError):
                return 0
        wait_until(lambda: read_by_ended_threads() > NAMES_MEGABYTES * 1e6 * 0.9, "the names have been searched")


def build_library(path, function, *flags, body="read(0, &(char){ 0 }, 1)"):
    source = f"#include <unistd.h>\nstatic void {function}(void) {{ {body}; }}\nvoid enter(void) {{ {function}(); }}"
    path.with_suffix(".c").write_text(source)
    run("gcc", "-shared", "-fPIC", *flags, "-o", path, path.with_suffix(".c"))


@pytest.mark.ways("ptrace")
def test_library_that_is_written_over_gives_each_process_its_own_names(system_python, capture, tmp_path):
    """The inode and the size stay, and so does the start of the file: the names are at its end."""
    for name in "earlier", "renamed":
        build_library(tmp_path / name, name, "-Wl,--build-id=none", body="usleep(300000)")
    call = f"{system_python.path} -S -c 'import ctypes; ctypes.CDLL(\"./library\").enter()'"
    # Until it is named, a process holds its files open.
    script = (f"cd {tmp_path}; for name in earlier renamed; do cat $name >library; {call};"
              "while ls -l /proc/$PPID/fd | grep -q /library; do sleep 0.01; done; done")

    def names_in_library():
        stacks = record("--subprocesses", "--mode", "wall", "--capture", capture, "--", "sh", "-c", script).stacks
        found = {(stack[0], inner) for stack in stacks for outer, inner in zip(functions(stack), functions(stack)[1:])
                 if outer == "enter" and inner in ("earlier", "renamed")}
        return len(found) == 2 and sorted(name for _, name in found)
    assert wait_until(names_in_library, "both processes are met in the library") == ["earlier", "renamed"]


def test_library_that_is_written_over_within_a_process_gives_no_wrong_name(system_python, tmp_path):
    for name in "earlier", "renamed":
        build_library(tmp_path / name, name, f"-Wl,--build-id=0x{name.encode().hex()}")
    script = ("import _ctypes, ctypes, shutil, sys\n"
              "for name in 'earlier', 'renamed':\n"
              "    library = ctypes.CDLL(shutil.copyfile(f'{sys.argv[1]}/{name}', f'{sys.argv[1]}/library'))\n"
              "    print(flush=True); library.enter(); _ctypes.dlclose(library._handle)")
    with Target(system_python.path, "-c", script, tmp_path).wait_until_blocked() as target:
        with start_sampler(target, "--mode", "wall", "-f", "folded") as sampler:
            wait_for_ticks(sampler, 20)
            target.ask()
            target.wait_until_blocked()
            wait_for_ticks(sampler, 20)
            sampler.terminate()
            output, errors = finish(sampler)
    # In glibc 2.41 for Arm, read ends in a tail call of a function that has no name.
    callers = {functions(stack)[-2] for stack in parse_folded(output)
               if stack[-1].endswith("read") or stack[-1].startswith(LIBC_MODULE)}
    assert {caller.split("+")[0] for caller in callers} >= {"library", "renamed"}, output
    assert "library was written over, so its frames have no names" in errors


def test_lines_of_a_deleted_library_keep_no_descriptor(system_python, tmp_path):
    call = ("import ctypes, os, signal; library = ctypes.CDLL('./library'); os.dup2(os.pipe()[0], 0);"
            "signal.setitimer(signal.ITIMER_REAL, 0.3); library.enter()")
    script = (f'cd {tmp_path}; {system_python.path} -Sc "{call}"; rm library;'
              "while ls -l /proc/$PPID/fd | grep -q /library; do sleep 0.01; done")

    def lines_of_inner():
        build_library(tmp_path / "library", "inner", "-g", "-Wl,--build-id=none")
        output = run(SAMPLER, "--subprocesses", "--mode", "wall", "-f", "speedscope", "--", "sh", "-c", script).stdout
        return [frame["line"] for frame in json.loads(output)["shared"]["frames"] if frame["name"] == "inner"]
    assert wait_until(lines_of_inner, "the process is met in the library") == [2]


def test_recording_that_ends_before_its_first_tick_says_so():
    result = run(SAMPLER, "-f", "folded", "--capture", "ptrace", "-r", 0.001, "--", sys.executable, "-Sc", "")
    assert not result.stdout
    assert re.fullmatch(r"poorman-sample: no samples: the recording ended after \d+\.\d+ s, before its first tick at "
                        r"0.001 Hz\n", result.stderr)


@pytest.mark.pythons("large")
@pytest.mark.parametrize("what, library", [("torch", "libtorch_cpu.so"), ("jax", "libjax_common.so")])
def test_dump_with_a_large_framework_takes_under_100_mb(python, what, library):
    with large.start(python.path, what) as target:
        def dump_in_library():
            result = measured(PSTACK, target.pid)
            return re.search(rf"::\w+.* {library}", result.stdout) and result
        assert wait_until(dump_in_library, "a dump names a function of the library").megabytes < 100


@pytest.mark.pythons("large")
@pytest.mark.ways
def test_sixteen_forks_with_libtorch_take_little_more_than_one(python, capture):
    """Each figure is the least of three: now and then a sample meets libstdc++, whose lines take 16 MB."""
    def record_in_library(forks):
        with large.start(python.path, "torch", forks, wrapper=["nice"]) as target:
            if capture == "ptrace":
                large.stop_family(target.wait_until_spinning())
            recording = record_family(target, capture, seconds=2)
        return processes_in(recording.stacks, "at::") > forks / 4 and recording.megabytes
    one, many = (min(wait_until(lambda: record_in_library(forks), "processes are met in libtorch") for _ in range(3))
                 for forks in (0, FORKS))
    assert many < 1.5 * one
