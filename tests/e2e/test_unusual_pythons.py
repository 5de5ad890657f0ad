"""Interpreters that were built, or are used, otherwise than most."""

import json
import re
import struct
import types

import pytest

from harness import (CPU, PSTACK, SAMPLER, Target, build, dump, main_thread, only, run, share_of_samples, wait_for_dump,
                     wait_until)
from test_cpython import embed, static_libpython
from test_jit_runtimes import JIT, is_whole_hot_loop
from test_recovery import assembly, place


def python_names(thread):
    return [frame["function"] for frame in only(thread, "python")]


def fork_behind_its_back(target):
    target.wait_until_blocked()
    return types.SimpleNamespace(pid=int(target.ask()))


def is_waiting(process):
    return [thread["state"] for thread in process["threads"]] == ["blocked"] * 2


@pytest.mark.pythons("conda-3.6", "conda-3.10", "system", "conda-3.13")
@pytest.mark.parametrize("how", ["poll", "spin"])
def test_thread_born_after_a_fork_by_c_code(python, how):
    with python.start("foreign_fork.py", "python", how) as target:
        child = fork_behind_its_back(target)
        for options in [], ["--python-only"], ["--capture", "ptrace"]:
            main, later = dump(child, *options)["threads"]
            assert python_names(main)[-1] == "<module>"
            assert [name.split(".")[-1] for name in python_names(later)] == [
                "born_later", "run", "_bootstrap_inner", "_bootstrap"]


@pytest.mark.pythons("conda-3.6", "conda-3.10", "system", "conda-3.13")
def test_c_thread_born_after_a_fork_by_c_code(python):
    with python.start("foreign_fork.py", "c") as target:
        main, later = wait_for_dump(fork_behind_its_back(target), is_waiting)["threads"]
    assert python_names(main) == ["<module>"] and later["complete"] and not python_names(later)


def dump_with_notices(target):
    result = run(PSTACK, "--json", target.wait_until_blocked().pid)
    return json.loads(result.stdout)["threads"][0], result.stderr


@pytest.mark.pythons("conda-3.13", "conda-3.14t", "conda-3.15")
def test_release_candidate_is_read_with_a_notice(python):
    with python.start("tampered.py", "candidate") as target:
        thread, notices = dump_with_notices(target)
    assert python_names(thread) == ["innermost", "middle", "<module>"]
    assert re.fullmatch(r"pstack-mixed: CPython 3\.\d+\.0rc2 is a release candidate, .*\n", notices)


@pytest.mark.pythons("conda-3.14")
@pytest.mark.parametrize("how, words", [("beta", "3.14.0b4 is not supported"), ("shifted", "a way that we do not")])
def test_structures_that_may_differ_are_not_read(python, how, words):
    with python.start("tampered.py", how) as target:
        thread, notices = dump_with_notices(target)
    assert not python_names(thread) and words in notices and notices.count("\n") == 1


def without_text(program, copy, old, new):
    copy.write_bytes(program.read_bytes().replace(old, new))
    copy.chmod(0o755)
    return copy


def test_python_that_cannot_be_recognised_says_so(system_python, tmp_path):
    # Like a stripped program with 3.9 or older inside, which has no section of that name.
    host = without_text(embed(system_python, *static_libpython(system_python), "-s"), tmp_path / "server",
                        b".PyRuntime\0", b".anonymous\0")
    script = tmp_path / "script.py"
    script.write_text("import time\nprint(flush=True); time.sleep(1000)\n")
    with system_python.start(script, "", program=host) as target:
        thread, notices = dump_with_notices(target)
        # A profile says nothing of a process that is young enough to be starting.
        wait_until(lambda: "this looks like Python" in run(SAMPLER, "-p", target.pid, "-d", 0.1).stderr,
                   "a short profile says so too")
    assert not python_names(thread) and f"this looks like Python, as it has loaded {host}," in notices


@pytest.mark.pythons("conda-3.9")
def test_python_without_its_version_says_so(python):
    hide = ("import ctypes, select, time; get = ctypes.pythonapi.Py_GetVersion; get.restype = ctypes.c_void_p\n"
            "ctypes.memset(get(), 0, 8); print(flush=True); time.sleep(1000)")
    with Target(python.path, "-c", hide) as target:
        assert "this looks like Python" in dump_with_notices(target)[1]
        assert "this looks like Python" in run(SAMPLER, "-p", target.pid, "-d", 0.1, "--mode", "wall").stderr


@pytest.mark.pythons("conda-3.12")
def test_interpreter_whose_data_is_executable(python):
    home = python.path.parents[1]
    host = build("executable_data", "executable_data.c", "-ldl")
    script = "import time\ndef nap(): print(flush=True); time.sleep(1000)\nnap()"
    with Target(host, next(home.glob("lib/libpython*.so.1.0")), script, env={"PYTHONHOME": str(home)}) as target:
        assert python_names(main_thread(target.wait_until_blocked())) == ["nap", "<module>"]


def test_other_programs_do_not_look_like_python():
    with Target(build("timed_waits", "timed_waits.c", "-pthread")) as target:
        assert not dump_with_notices(target)[1]


def symbol(program, name):
    line = next(line for line in run("nm", "-DS", program).stdout.split("\n") if line.endswith(f" {name}"))
    return struct.pack("<QQ", *(int(field, 16) for field in line.split()[:2]))


@pytest.fixture
def tail_calling(python, tmp_path):
    """Options for an imitation of a build that tail-calls, and has the evaluator's entry inlined into its callers.

    In such a build the evaluator's symbol is that of a small function which is on no stack; other functions hold the
    anchors, and enter compiled code.
    """
    program = without_text(python.path, tmp_path / "python", symbol(python.path, "_PyEval_EvalFrameDefault"),
                           symbol(python.path, "PyEval_EvalFrame"))
    home = python.path.parents[1]
    return {"program": program, "env": {"PYTHONHOME": str(home), "LD_LIBRARY_PATH": f"{home}/lib", **JIT}}


@pytest.mark.pythons("conda-3.14")
@pytest.mark.ways("ptrace")
def test_jit_of_a_build_that_tail_calls(python, tail_calling):
    with python.start("hot_loop.py", **tail_calling) as target:
        assert share_of_samples(target, is_whole_hot_loop, count=1000) >= 0.995


def check_recovery(python, **options):
    threads = []
    for flags in ["-DWITH_CFI"], []:
        with python.start("under_assembly.py", assembly(*flags), 2, "poll", **options) as target:
            threads.append(main_thread(target.wait_until_blocked(), "--all-frames"))
    truth, thread = ([frame for frame in thread["frames"] if not frame.get("inlined")] for thread in threads)
    gaps = [index for index, frame in enumerate(thread) if frame["kind"] == "gap"]
    resumed = [index for index, frame in enumerate(thread) if frame["kind"] == "native" and "pc" not in frame]
    assert len(gaps) == len(resumed) == 2 and python_names(threads[1]) == python_names(threads[0])
    older = [place(frame) for frame in thread[resumed[-1] + 1:]]
    assert len(older) > 3 and older == [place(frame) for frame in truth[-len(older):]]


# Only clang makes such builds. The 3.15 for Arm cannot imitate one: its frame records lie far from where clang's do.
@pytest.mark.pythons("conda-3.14", *["conda-3.15"] * (CPU == "x86_64"))
def test_recovery_in_a_build_that_tail_calls(python, tail_calling):
    check_recovery(python, **tail_calling)


@pytest.mark.pythons("debian-sid")
def test_recovery_through_an_evaluator_that_saves_registers_one_by_one(python):
    check_recovery(python)
