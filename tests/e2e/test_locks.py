"""Python's locks: their names, their holders, and probable deadlocks."""

import contextlib
import json
import re
import signal
import types

import pytest

from harness import PSTACK, dump, dumping_core_in, run, run_gdb, timeless, wait_for_core, wait_for_dump, wait_until

# By the thread's name: the object, and its variable.
NAMES = {
    "local": ("Lock", "lock"), "global": ("Lock", "global_lock"), "cell": ("Lock", "captured"),
    "attribute": ("Lock", "self.lock"), "class": ("Lock", "self.shared"), "slot": ("Lock", "self.slotted.guard"),
    "item": ("Lock", "forks[1]"), "nameless": ("Lock", None), "rlock": ("RLock", "lock"), "event": ("Event", "done"),
    "condition": ("Condition", "changed"), "queue": ("Queue", "jobs"), "jammed": ("Queue", "jobs"),
    "semaphore": ("Semaphore", "lock"), "file": ("buffered file", "log"), "stderr": ("buffered file", "sys.stderr"),
    "mp-with": ("multiprocessing.Lock", "lock"), "mp-lock": ("multiprocessing.Lock", "lock"),
    "mp-rlock": ("multiprocessing.RLock", "lock"), "mp-semaphore": ("multiprocessing.Semaphore", "lock"),
    "mp-event": ("multiprocessing.Event", "done"), "mp-queue": ("multiprocessing.Queue", "jobs"),
}
NAMES_SINCE_3_7 = {"future": ("Future", "answer"), "barrier": ("Barrier", "line"), "simple": ("SimpleQueue", "jobs")}
# By the waiter's name. No other thread has a holder.
RECORDED = {"rlock": "MainThread", "plain": "recursive", "joiner": "joined", "file": "writer", "stderr": "complainer",
            "module": "importer"}
INFERRED = {"jammed": "jammer", "mp-with": "mp-holder", "left": "right", "right": "left", "recursive": "plain",
            "twice": "twice", "bystander": "left", "joined": "joiner",
            **{f"wants-{how}": f"holds-{how}" for how in ("outer", "handler", "later", "condition", "generator")}}
CYCLES = [["joined", "joiner"], ["left", "right"], ["plain", "recursive"], ["twice"]]


def waits_by_name(process):
    return {thread["name"]: thread.get("waits_for", {}) for thread in process["threads"]}


def check_everything(process, python):
    waits = waits_by_name(process)
    names = {thread["tid"]: thread["name"] for thread in process["threads"]}
    expected = {**NAMES, **(NAMES_SINCE_3_7 if python.version >= (3, 7) else {}),
                "module": ("import lock", "parking" if python.version >= (3,) else None)}
    assert {name: (waits[name].get("object"), waits[name].get("variable")) for name in expected} == expected
    assert {name for name in expected if waits[name]["kind"] != "lock"} == {"rlock"}
    for holders, inferred in (RECORDED, None), (INFERRED, True):
        assert {name: names[wait["tid"]] for name, wait in waits.items()
                if "tid" in wait and wait.get("inferred") == inferred} == holders
    assert sorted(sorted(names[member["tid"]] for member in cycle) for cycle in process["probable_deadlocks"]) == CYCLES
    assert not process["deadlocks"]
    assert waits["nameless"]["text"] == f"waits for the Lock at {waits['nameless']['address']}"
    assert waits["mp-queue"]["text"] == "waits for the multiprocessing.Queue `jobs`"
    jammer = waits["jammed"]["tid"]
    assert waits["jammed"]["text"] == f"waits for the lock of the Queue `jobs` held by thread {jammer} (inferred)"


def start(python, *arguments, **options):
    return python.start("locks.py", *arguments, path="/nonexistent", **options)


def test_names_holders_and_cycles(python, tmp_path):
    with start(python, "everything", tmp_path) as target:
        check_everything(dump(target.wait_until_blocked()), python)


@pytest.mark.parametrize("is_saved", [False, True], ids=["live", "saved"])
def test_probable_deadlocks_come_first(system_python, tmp_path, is_saved):
    with start(system_python, "everything", tmp_path) as target:
        process = dump(target.wait_until_blocked(), "--python-only")
        (tmp_path / "saved").write_text(json.dumps(process) + "\n")
        source = ["--from", tmp_path / "saved"] if is_saved else [target.pid]
        text = run(PSTACK, *source).stdout
        shell = run(PSTACK, "-i", *source, input="threads\n").stdout
    check_everything(process, system_python)
    left, right = (waits_by_name(process)[other]["tid"] for other in ("right", "left"))
    stuck = sorted(sum(CYCLES, []))
    assert text.count("\nProbable deadlock: ") == len(CYCLES) and "secret" not in text
    assert f"\n  thread {left} waits for the Lock `second` held by thread {right} (inferred)\n" in text
    assert sorted(re.findall(r'^(?:Thread \d+|\d+ threads \(.*?\))(?: "(.*?)")?:', text, re.M)[:len(stuck)]) == stuck
    assert sorted(re.findall(r'"(\w+)" in .* \(probably deadlocked\)$', shell, re.M)) == stuck
    assert re.search(r"^> .* \(probably deadlocked\)$", shell, re.M)


@pytest.mark.kernel_cores
@pytest.mark.pythons("system", "conda-2.7", "conda-3.9", "conda-3.14t")
@pytest.mark.slow
def test_locks_in_a_core(python, tmp_path):
    # The stacks of its many threads would make the core large.
    wrapper = *dumping_core_in(tmp_path), f"--stack={1 << 19}"
    with start(python, "everything", tmp_path, wrapper=wrapper, env={"MALLOC_ARENA_MAX": "1"}) as target:
        target.wait_until_blocked().process.send_signal(signal.SIGABRT)
        process = json.loads(run(PSTACK, "--json", "--core", wait_for_core(target, tmp_path)).stdout)
    check_everything(process, python)


@pytest.mark.slow
def test_probable_deadlocks_in_gdb(gdb, system_python, tmp_path):
    def cycles(text):
        return re.findall(r"^Probable deadlock: .*\n(?:  thread .*\n)+", text, re.M)
    with start(system_python, "everything", tmp_path) as target:
        expected = cycles(run(PSTACK, target.wait_until_blocked().pid).stdout)
        (text,) = run_gdb(gdb, ["-p", target.pid], "mixed threads")
    assert cycles(text) == expected and len(expected) == len(CYCLES)
    assert re.search(r'"queue" in .*: blocked in futex, waits for the Queue `jobs`\n', text)


def test_cycle_through_the_import_lock(python):
    with start(python, "import_lock") as target:
        process = dump(target.wait_until_blocked())
    wait = waits_by_name(process)["importer"]
    assert wait["text"] == f"waits for the import lock held by thread {target.pid}" and "inferred" not in wait
    assert len(process["deadlocks"][0]) == 2 and not process["probable_deadlocks"]


@contextlib.contextmanager
def lone_child(python, what):
    with start(python, "lone", what) as parent:
        try:
            child = types.SimpleNamespace(pid=int(parent.greeting))
            wait_for_dump(child, lambda process: process["threads"][0].get("waits_for", {}).get("object") == what
                          and process["threads"][0]["state"] == "blocked")
            yield dump(child)
        finally:
            parent.process.stdin.close()
            parent.process.wait()


@pytest.mark.pythons("conda-2.7", "system", "conda-3.13", "conda-3.14t")
@pytest.mark.parametrize("what", ["Lock", "RLock"])
@pytest.mark.slow
def test_lone_thread_after_a_fork(python, what):
    with lone_child(python, what) as process:
        wait = process["threads"][0]["waits_for"]
    assert process["probable_deadlocks"] == [[{"pid": process["pid"], "tid": process["pid"]}]]
    assert not process["deadlocks"] and "tid" not in wait
    assert re.fullmatch(rf"waits for the {what} `lock`.*, and is the only thread of a process that was forked",
                        wait["text"])


@pytest.mark.parametrize("what", ["Event", "multiprocessing.Lock"])
def test_lone_thread_that_can_be_woken(system_python, what):
    with lone_child(system_python, what) as process:
        assert not process["probable_deadlocks"] and not process["deadlocks"]


@pytest.mark.parametrize("timeout, ending", [(-1, "and is the only thread"), (3600, "with a timeout")],
                         ids=["for_good", "timed"])
def test_lone_thread_without_a_fork(system_python, timeout, ending):
    with start(system_python, "twice", timeout) as target:
        process = dump(target.wait_until_blocked())
    assert process["threads"][0]["waits_for"]["text"] == f"waits for the Lock `global_lock`, {ending}"
    assert len(process["probable_deadlocks"]) == (timeout < 0)


@pytest.mark.parametrize("handled", ["SIGALRM", "SIGTERM"])
def test_lone_thread_that_awaits_a_signal(system_python, handled):
    with start(system_python, "twice", -1, handled) as target:
        process = dump(target.wait_until_blocked(), "--python-only")
    assert process["threads"][0]["waits_for"]["text"] == "waits for the Lock `global_lock`"
    assert not process["probable_deadlocks"]


@pytest.mark.pythons("conda-2.7", "conda-3.8", "conda-3.10", "system", "conda-3.14t", "conda-3.15")
@pytest.mark.slow
def test_holder_that_runs(python):
    with start(python, "spinning_holder") as target:
        def names_holder(process):
            (holder,) = (thread for thread in process["threads"] if thread["name"] == "holder")
            return holder["state"] == "running" and waits_by_name(process)["waiter"].get("tid") == holder["tid"]
        assert not wait_for_dump(target, names_holder)["probable_deadlocks"]


def test_idle_pools_are_groups_and_no_deadlock(system_python):
    with start(system_python, "pools", 20) as target:
        text = timeless(run(PSTACK, target.wait_until_blocked().pid).stdout)
    assert "deadlock" not in text.lower() and "held by" not in text
    assert [re.sub("0x[0-9a-f]+", "X", heading) for heading in re.findall(r"^20 threads \(.*?\) (.*)", text, re.M)] == [
        '"pool-*": blocked in futex, waits for the Queue `jobs`',
        '"own-*": blocked in futex, waits for the Event `done`',
        '"nameless-*": blocked in futex; the first waits for the Event at X']


@pytest.mark.pythons("system", "conda-3.14t")
@pytest.mark.slow
def test_contention_is_no_deadlock_of_plain_locks(python):
    with start(python, "contention", 0.02) as target:
        holders = []

        def dump_once_more():
            process = dump(target, "--python-only")
            assert not process["deadlocks"] and not process["probable_deadlocks"]
            inferred = [thread for thread in process["threads"] if thread.get("waits_for", {}).get("inferred")]
            assert all(thread["waits_for"]["tid"] != thread["tid"] for thread in inferred)
            holders.append(len(inferred))
            return len(holders) >= 30 and sum(holders) >= 10
        wait_until(dump_once_more, "contention is seen")
