"""How a dump gets its instants, and what it says when it cannot."""

import json
import re
import subprocess

import pytest

from harness import (PSTACK, TOOLS, Target, build, dump, is_subsequence, names, run, sample, start_hang,
                     start_scribbler, wait_for_dump, wait_until)

ALTERED = "a library on the stack was unloaded, replaced or altered"


@pytest.mark.ways("ptrace")
def test_a_dump_stops_a_running_thread_once(system_python):
    with system_python.start("deep.py", 3, "spin", "main").wait_until_spinning() as target:
        before = int(target.status("voluntary_ctxt_switches"))
        assert dump(target)["threads"][0]["complete"]
        assert int(target.status("voluntary_ctxt_switches")) == before + 1
        for line in run(TOOLS / "dump_twice", "pid", target.pid).stdout.splitlines():
            assert line.startswith("1 running\t1 stops\t")


@pytest.mark.ways("ptrace")
def test_a_thread_that_is_slow_to_stop_still_gets_its_stack(system_python):
    def is_met_in_the_kernel(process):
        spinner, mapper = process["threads"]
        assert "spin" in names(spinner) and spinner["complete"]
        assert mapper["complete"] or "did not stop in time" in mapper["frames"][0]["reason"]
        return mapper["state"] == "running" and is_subsequence(["mmap", "in_kernel"], [
            re.sub("^_*|64$", "", name) for name in names(mapper)])

    with system_python.start("slow_to_stop.py").wait_until_spinning() as target:
        wait_for_dump(target, is_met_in_the_kernel)


def test_the_others_do_not_wait_for_a_thread_that_is_slow_to_stop(system_python):
    def spinner_goes_on_first():
        stops = target.status("voluntary_ctxt_switches")
        with subprocess.Popen([PSTACK, "--capture", "ptrace", str(target.pid)], stdout=subprocess.DEVNULL) as tool:
            while tool.poll() is None:
                if (target.status("State", mapper) == "R" and target.status("TracerPid", mapper) != "0"
                        and target.status("voluntary_ctxt_switches") != stops and target.status("TracerPid") == "0"
                        and target.status("State", mapper) == "R" and target.status("TracerPid", mapper) != "0"):
                    return True

    with system_python.start("slow_to_stop.py").wait_until_spinning() as target:
        mapper = target.tids()[1]
        wait_until(spinner_goes_on_first, "the spinner is released while the other thread's stop is on its way")


def test_the_hold_is_repeated_for_a_thread_whose_first_copy_was_too_short():
    with Target(build("large_frame", "large_frame.c", "-pthread")).wait_until_spinning() as target:
        before = int(target.status("voluntary_ctxt_switches"))
        result = run(PSTACK, "--capture", "ptrace", "--debug", "--json", target.pid)
        assert int(target.status("voluntary_ctxt_switches")) == before + 2
    assert [thread["complete"] for thread in json.loads(result.stdout)["threads"]] == [True, True]
    assert result.stderr.count("is read by itself") == 1


def test_a_lost_stack_names_its_cause(system_python):
    def drops():
        causes = sample(target, rate=20).stats["causes"]
        return {cause["reason"] for cause in causes if cause["of"] == "samples_dropped"}

    with start_scribbler(system_python) as target:
        wait_for_dump(target, lambda process: process["threads"][0]["frames"] == [{"kind": "gap", "reason": ALTERED}])
        wait_until(lambda: ALTERED in drops(), "a sample is dropped for that cause")


@pytest.mark.needs("root", "unshare", "gdb")
@pytest.mark.pythons("system")
def test_core_written_from_outside_a_pid_namespace_keeps_its_threads_identities(python, tmp_path):
    with start_hang(python, "two_mutexes", wrapper=["unshare", "--pid", "--fork", "--kill-child"]) as outer:
        inner = int(outer.proc("children"))
        wait_until(lambda: "Deadlock" in run(PSTACK, inner).stdout, "it deadlocks")
        run("gdb", "-nx", "-batch", "-p", inner, "-ex", f"gcore {tmp_path}/core")
    first, second = run(TOOLS / "dump_twice", "core", tmp_path / "core").stdout.splitlines()
    assert re.search(r"\tleft: waits for the mutex at 0x\w+ held by thread \d+\t", first)
    assert second == first


@pytest.mark.needs("root")
def test_working_directory_beside_the_root_is_not_taken_for_one_inside_it(system_python, tmp_path):
    for directory in "jail/2", "jail2":
        (tmp_path / directory).mkdir(parents=True)
    (tmp_path / "jail/2/script.py").write_text("another file\n")
    script = "import os; os.chroot('../jail'); print(flush=True); exec(compile('os.read(0, 1)', 'script.py', 'exec'))"
    with Target(system_python.path, "-c", script, cwd=tmp_path / "jail2").wait_until_blocked() as target:
        shown = run(PSTACK, "--source", target.pid).stdout
    assert "script.py:1" in shown and "another file" not in shown
