"""Several Pythons in one process, which call each other."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from harness import (LIBRARIES, PSTACK, SAMPLER, TARGETS, Target, dump, dumping_core_in, finish, functions, line_of,
                     names, only, parse_folded, run, run_gdb, sample, sample_at_least, start_sampler, wait_for_core,
                     wait_for_dump, wait_for_samples, wait_until)
from stepping import WITHOUT_DWARF, stop_in

SCRIPT = "two_pythons.py"
CALLS = ["host_outer", "guest_outer", "host_middle", "guest_inner"]
# One for each way in which a frame gets its anchor.
GUESTS = "conda-2.7", "conda-3.10", "conda-3.11", "conda-3.14t"


def library_of(python):
    (library,) = (python.path.parents[1] / "lib").glob("libpython*.so.1.0")
    return library


def start(host, scene, *guests, wrapper=(), **options):
    return Target(*wrapper, host.path, "-B", TARGETS / SCRIPT, scene, *map(library_of, guests), **options)


def calls_in(stack):
    return [name for name in stack if name in CALLS]


def check_thread(thread, calls=CALLS):
    assert thread["complete"] and calls_in(names(thread)[::-1]) == calls, names(thread)
    for frame in only(thread, "python"):
        if frame["function"] in calls:
            assert frame["file"].endswith("guest.py" if frame["function"].startswith("guest") else SCRIPT)


def versions(process):
    return [runtime["version"] for runtime in process["runtimes"]]


@pytest.mark.parametrize("host, guest", [*(("system", guest) for guest in GUESTS), ("pyenv-3.9.18", "conda-2.7"),
                                         ("pypy-system", "conda-3.12")])
def test_a_dump_has_the_frames_of_both_in_order(load_python, host, guest):
    host, guest = load_python(host), load_python(guest)
    with start(host, "wait", guest).wait_until_blocked() as target:
        result = run(PSTACK, "--json", target.pid)
        (python_only,) = dump(target, "--python-only")["threads"]
        text = run(PSTACK, target.pid).stdout
    process = json.loads(result.stdout)
    (thread,) = process["threads"]
    assert versions(process) == [host.pypy_release or host.release, guest.release] and not result.stderr
    check_thread(thread)
    assert python_only["complete"] and python_only["frames"] == only(thread, "python")
    # Between Python frames there is only plumbing, of either interpreter.
    first = names(thread).index("wait")
    assert names(thread)[first:] == names(python_only)
    assert f"{versions(process)[0]})  (CPython {guest.release})\n" in text


@pytest.mark.parametrize("guest", ["conda-2.7", "conda-3.13"])
def test_each_frames_values_are_read_by_its_own_python(system_python, load_python, guest):
    with start(system_python, "wait", load_python(guest)).wait_until_blocked() as target:
        text = run(PSTACK, "--locals", target.pid).stdout
    assert re.findall(r"\b(?:inner|middle|outer)_\w+ = (.*)", text) == ["{7: None}", "(3, b'4')", "[1, 2.5]",
                                                                        "'of the host'"]


@pytest.mark.kernel_cores
@pytest.mark.needs("prlimit")
def test_a_core_and_the_dump_saved_from_it(system_python, load_python, tmp_path):
    guest = load_python("conda-2.7")
    with start(system_python, "wait", guest, wrapper=dumping_core_in(tmp_path)).wait_until_blocked() as target:
        target.process.send_signal(signal.SIGABRT)
        core = wait_for_core(target, tmp_path)
    saved = run(PSTACK, "--json", "--locals", "--core", core).stdout
    check_thread(json.loads(saved)["threads"][0])
    text = run(PSTACK, "--from", "-", "--locals", input=saved).stdout
    assert f"(CPython {system_python.release})  (CPython {guest.release})" in text and "inner_dict = {7: None}" in text


def test_the_same_version_twice_even_under_another_name(load_python, tmp_path):
    python = load_python("pyenv-3.12.1")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/python3.12").symlink_to(library_of(python).parent / "python3.12")
    copy = shutil.copy(library_of(python), tmp_path / "lib/plugin.so")
    for scene, library in ("wait", copy), ("dlmopen", library_of(python)):
        with Target(python.path, "-B", TARGETS / SCRIPT, scene, library).wait_until_blocked() as target:
            process = dump(target)
        assert versions(process) == [python.release] * 2
        check_thread(process["threads"][0])
        assert not any("_PyEval" in name for name in names(process["threads"][0]))


def test_pypy_inside_cpython(system_python, load_python):
    pypy = load_python("pypy-system")
    (library,) = LIBRARIES.glob("libpypy3*-c.so")
    with Target(system_python.path, "-B", TARGETS / SCRIPT, "pypy", library).wait_until_blocked() as target:
        (before,) = dump(target, "--python-only")["threads"]
        assert target.ask() == "ready"
        process = dump(target.wait_until_blocked(), "--python-only")
        values = run(PSTACK, "--locals", target.pid)
    assert before["complete"] and names(before) == ["wait", "run_pypy", "<module>"]
    assert versions(process) == [system_python.release, pypy.pypy_release] and process["threads"][0]["complete"]
    assert names(process["threads"][0]) == ["wait", "guest_inner", "<module>", "run_pypy", "<module>"]
    assert f"path = '{library}'" in values.stdout and "cannot be read from PyPy" in values.stderr


@pytest.mark.parametrize("guest, options", [("conda-3.8", ["--python-only"]), ("conda-3.14t", ["--mode", "gil"])])
def test_samples_have_the_frames_of_both_in_order(system_python, load_python, capture, guest, options):
    with start(system_python, "spin", load_python(guest)).wait_until_spinning() as target:
        stacks = sample_at_least(50, target, *options, seconds=0.2, rate=1000)
        assert sample(target, *options, seconds=0.1).stats["capture"] == capture
    for stack in map(functions, stacks):
        assert calls_in(stack) == CALLS and stack[0] == "<module>" and stack[-1] == "spin", stack


@pytest.mark.parametrize("options", [[], ["--python-only"]])
def test_a_guests_collection_is_marked(system_python, load_python, options):
    with start(system_python, "collect", load_python("conda-3.9")).wait_until_spinning() as target:
        stacks = sample_at_least(10, target, *options, seconds=0.1, rate=1000)
    assert {tuple(functions(stack)[-4:]) for stack in stacks} == {
        ("collect", "<garbage collection>", "<lambda>", "spin")}


@pytest.mark.ways("kernel")
def test_a_guest_that_the_kernels_copy_does_not_reach_is_a_gap(system_python, load_python):
    with start(system_python, "recurse_in_host", load_python("conda-3.12")).wait_until_spinning() as target:
        stacks = sample_at_least(1, target, "--python-only", seconds=0.2, rate=20)
    assert all("the frames of another Python" in stack[-1] and "recurse" in functions(stack) for stack in stacks)


def glimpse(host, guest):
    """Beside another tracer, a running thread can be neither stopped nor unwound."""
    with start(host, "spin", guest).wait_until_spinning() as target, \
            subprocess.Popen(["strace", "-qq", "-o", os.devnull, "-p", str(target.pid)]) as strace:
        try:
            wait_until(lambda: target.status("TracerPid") != "0", "strace has attached")
            return dump(target.wait_until_spinning(), "--python-only", "--capture", "ptrace")["threads"][0]
        finally:
            strace.terminate()


@pytest.mark.needs("strace")
def test_without_unwinding_the_order_is_by_anchors_or_is_said_to_be_unknown(load_python):
    host = load_python("conda-3.11")
    check_thread(glimpse(host, load_python("conda-3.12")))
    thread = glimpse(host, load_python("conda-3.8"))
    assert [name for name in names(thread) if name in (*CALLS, "<gap>")] == [
        "guest_inner", "guest_outer", "<gap>", "host_middle", "host_outer"]
    assert not thread["complete"] and "the order of their calls is unknown" in json.dumps(only(thread, "gap"))


def test_a_guest_comes_and_goes_while_it_is_sampled(system_python, load_python, tmp_path):
    guest = load_python("conda-3.9")
    with start(system_python, "come_and_go", guest, cwd=tmp_path) as target, \
            start_sampler(target, "-o", tmp_path / "all.folded", "-o", tmp_path / "all.pprof", "--debug") as sampler:
        def wait_for_log(text):
            assert any(text in line for line in iter(sampler.stderr.readline, ""))

        def go_on():
            wait_for_samples(sampler, target)
            (tmp_path / "told").touch()
            return target.read_line()
        wait_for_log(f"runtime: CPython {system_python.release}")
        assert target.ask() == "loaded"
        assert versions(dump(target)) == [system_python.release]
        assert target.ask() == "ready"
        wait_for_log(f"runtime: CPython {guest.release}")
        assert go_on() == "ended" and go_on() == "unloaded"
        wait_for_log("CPython was unloaded")
        wait_for_samples(sampler, target)
        sampler.terminate()
        finish(sampler)
    stacks = parse_folded((tmp_path / "all.folded").read_text())
    callers = {caller for stack in stacks for caller, callee in zip(stack, functions(stack)[1:])
               if callee == "spin_until_told"}
    lines = [line_of(SCRIPT, f'spin_until_told("{stage}")') for stage in ("ended", "unloaded")]
    assert callers >= {f"guest_inner (guest.py:{line_of(SCRIPT, 'globals()[end]()')})",
                       *(f"come_and_go ({TARGETS / SCRIPT}:{line})" for line in lines)}
    report = run(SAMPLER, "--from", tmp_path / "all.pprof").stdout
    assert f"(CPython {system_python.release})  (CPython {guest.release})" in report


@pytest.mark.ways("kernel")
def test_a_fifth_python_gets_a_notice_and_so_does_the_kernels_copy(load_python):
    pythons = [load_python(name) for name in ("pyenv-3.11.7", "conda-2.7", "conda-3.8", "conda-3.10", "conda-3.14")]
    with start(pythons[0], "nest", *pythons[1:]).wait_until_spinning() as target:
        result = run(PSTACK, "--json", target.pid)
        profile = run(SAMPLER, "-p", target.pid, "-d", 0.3, "--capture", "kernel")
    process = json.loads(result.stdout)
    assert versions(process) == [python.release for python in pythons[:4]]
    assert result.stderr.count("are left out") == 1 and f"the frames of CPython {pythons[4].release} " in result.stderr
    assert names(process["threads"][0]).count("nest") == 4
    assert "too many Pythons for the kernel's copy" in profile.stderr and "; capture ptrace" in profile.stdout


@pytest.mark.parametrize("guest", ["conda-2.7", "conda-3.12"])
def test_a_deadlock_of_two_gils(system_python, load_python, guest):
    guest = load_python(guest)
    with start(system_python, "cross_gils", guest) as target:
        main, other = wait_for_dump(target, lambda process: process.get("deadlocks"))["threads"]
        text = run(PSTACK, target.pid).stdout
    assert f"waits for the GIL of CPython {system_python.release} held by thread {other['tid']}" in text
    assert f"waits for the GIL of CPython {guest.release} held by thread {main['tid']}" in text


@pytest.mark.parametrize("guest", ["conda-3.9", "conda-3.14"])
def test_a_guests_lock_is_named_by_the_guests_frames(system_python, load_python, guest):
    with start(system_python, "block", load_python(guest)).wait_until_blocked() as target:
        assert "waits for the Lock `guests_lock` held by itself" in run(PSTACK, target.pid).stdout


def test_tasks_of_both(system_python, load_python):
    with start(system_python, "park_tasks", load_python("conda-3.13")).wait_until_blocked() as target:
        text = run(PSTACK, "--tasks", "--locals", target.pid).stdout
        profile = run(SAMPLER, "-p", target.pid, "-d", 0.5, "--tasks", "-f", "folded").stdout
    kept = dict(re.findall(r"py +(\w+s_task) .*\n +kept = (.*)", text))
    assert kept == {"guests_task": "[4, 2]", "hosts_task": "'here'"}
    assert "hosts_task (" in profile and "guests_task (" in profile


@pytest.mark.slowest
def test_gdb_shows_the_frames_and_values_of_both(gdb, system_python, load_python):
    guest = load_python("conda-2.7")
    with start(system_python, "wait", guest).wait_until_blocked() as target:
        trace, *_, guests_value, guests_locals, _, _, _, _, hosts_value = run_gdb(
            gdb, [*WITHOUT_DWARF, "-p", target.pid], "bt", "py-up", "py-up", "py-print inner_dict[7]", "py-locals",
            *["py-up"] * 4, "py-print middle_tuple")
    assert calls_in(re.findall(r"\[py\] (\w+)", trace)[::-1]) == CALLS
    assert guests_value == "inner_dict[7] = None\n" and guests_locals == "end = 'wait'\ninner_dict = {7: None}\n"
    assert hosts_value == "middle_tuple = (3, b'4')\n"


@pytest.mark.slowest
def test_gdb_spells_an_object_of_either(gdb, system_python, load_python):
    with start(system_python, "addresses", load_python("conda-3.14t")) as target:
        addresses = target.wait_until_blocked().greeting.split()
        outputs = run_gdb(gdb, ["-p", target.pid], *(f"mixed print (PyObject *){each}" for each in addresses))
    assert [output.split(" = ")[-1] for output in outputs] == ["['host', 1]\n", "['guest', 2]\n"]


@pytest.mark.slowest
def test_gdb_stops_in_the_first_python_and_says_so(gdb, load_python):
    host, guest = load_python("conda-3.12"), load_python("conda-3.13")
    with start(host, "wait", guest).wait_until_blocked() as target:
        refusal, setting, _, stop, step = run_gdb(
            gdb, [*WITHOUT_DWARF, "-p", target.pid], "mixed next",
            f"mixed break {SCRIPT}:{line_of(SCRIPT, 'return middle_tuple')}",
            f"shell echo > /proc/{target.pid}/fd/0", "continue", "mixed next")
    assert f"this frame is run by CPython {guest.release} " in refusal
    assert re.search(f"stop only in CPython {host.release} .*, and not in CPython {guest.release} ", setting)
    assert stop_in(stop) == ("host_middle", line_of(SCRIPT, "return middle_tuple"))
    assert stop_in(step)[0] in ("<module>", "serve")


@pytest.mark.slowest
def test_gdb_steps_in_the_guest_if_the_host_is_too_old(gdb, load_python):
    with start(load_python("conda-3.8"), "wait", load_python("conda-3.13")).wait_until_blocked() as target:
        *_, first, _, second = run_gdb(gdb, [*WITHOUT_DWARF, "-p", target.pid],
                                       f"shell echo > /proc/{target.pid}/fd/0", "mixed finish",
                                       f"mixed break guest.py:{line_of(SCRIPT, 'return outer_list')}", "continue")
    assert stop_in(first)[0] == "guest_inner"
    assert stop_in(second) == ("guest_outer", line_of(SCRIPT, "return outer_list"))
