"""A running greenlet's stack ends where the greenlet began."""

import shutil

import pytest

from harness import TARGETS, dump, functions, has_seen, main_thread, names, only, run, run_gdb, sample_at_least, walks

BUILDS = "gevent-3.8", "gevent-3.10", "system", "gevent-3.12", "gevent-3.14"
HUB = {"ev_run", "gevent_call"}


def check_own_frames_alone(thread):
    assert thread["complete"] and thread["name"] == "MainThread"
    assert [frame["function"] for frame in only(thread, "python")] == ["work"]
    assert [frame for frame in thread["frames"] if frame.get("module", "").startswith("_greenlet.")] == thread[
        "frames"][-1:]


@pytest.mark.pythons(*BUILDS)
def test_other_greenlets_frames_are_no_callers(python):
    with python.start("green.py", "steady").wait_until_spinning() as target:
        for options in [], ["--all-frames"], ["--no-cache"]:
            check_own_frames_alone(main_thread(target, *options))


@pytest.mark.pythons("gevent-3.8")
def test_extension_without_symbols(python, tmp_path):
    package = next(python.path.parents[1].glob("lib/python3.*/site-packages/greenlet"))
    run("strip", *shutil.copytree(package, tmp_path / "greenlet").glob("*.so"))
    with python.start("green.py", "steady", path=f"{tmp_path}:{python.extension().parent}") as target:
        thread = main_thread(target.wait_until_spinning())
    check_own_frames_alone(thread)
    assert "function" not in thread["frames"][-1]


def test_another_module_of_the_same_name(system_python, tmp_path):
    # As in older releases of gevent.
    namesake = shutil.copy(system_python.extension(), tmp_path / "_greenlet.so")
    script = tmp_path / "script.py"
    script.write_text(f"import ctypes, greenlet, runpy; ctypes.CDLL('{namesake}')\n"
                      f"runpy.run_path('{TARGETS}/green.py')")
    with system_python.start(script, "steady").wait_until_spinning() as target:
        check_own_frames_alone(main_thread(target))


@pytest.mark.pythons(*BUILDS)
@pytest.mark.slow
def test_samples_of_greenlets_that_take_turns(python):
    with python.start("green.py", "yields") as target:
        stacks = sample_at_least(1000, target, rate=2000, until=has_seen("work", "ev_run"))
    whole = {stack: count for stack, count in stacks.items() if "<gap" not in "".join(stack)}
    # In a switch there are a few instructions at which the stack is neither greenlet's.
    assert sum(whole.values()) > 0.95 * sum(stacks.values())
    assert not [stack for stack in whole if "work" in functions(stack) and HUB & set(stack)]


@pytest.mark.pythons("gevent-3.8", "gevent-3.14")
def test_green_threads_have_their_names(python):
    with python.start("green.py", "yields") as target:
        process = dump(target, "--tasks")
    assert process["threads"][0]["name"] == "MainThread"
    assert {"green-worker", "MainThread"} <= {task["name"] for task in process["tasks"]}


@pytest.mark.pythons("system", "gevent-3.12")
def test_every_instruction_of_a_greenlets_first_call(python):
    with python.start("green.py", "steady", 1).wait_until_spinning() as target:
        stacks = walks(target, "step", 3000, compare=False)
    assert {tuple(name for kind, _, name in stack if kind == "python") for stack in stacks} == {("work",)}


def test_in_gdb(gdb, system_python):
    with system_python.start("green.py", "steady").wait_until_spinning() as target:
        (text,) = run_gdb(gdb, ["-p", target.pid], "bt")
        assert "work" in names(main_thread(target))
    assert " work " in text and not [name for name in HUB if name in text]
