"""Why each thread waits, and deadlocks."""

import json
import re
import signal

import pytest

from harness import (PSTACK, Target, dump, dumping_core_in, has_kernels_copy, run, run_gdb, start_hang, syscall_of,
                     timeless, wait_for_core, wait_for_dump, wait_until)


def waits(process):
    return {thread["tid"]: thread.get("waits_for", {}) for thread in process["threads"]}


def owners(process, *tids):
    return [(waits(process)[tid].get("kind"), waits(process)[tid].get("tid")) for tid in tids]


def deadlocked(target):
    return wait_for_dump(target, lambda process: process["deadlocks"])


def test_gil_and_mutex(python):
    with start_hang(python, "gil_and_mutex", env={"PYTHON_GIL": "1"}) as target:
        main, worker = target.facts.main, target.facts.worker
        deadlocked(target)
        for options in [], [], [], ["--python-only"]:
            process = dump(target, *options)
            assert process["deadlocks"] == [sorted([main, worker])]
            assert owners(process, main, worker) == [("mutex", worker), ("gil", main)]
            assert [thread["gil"] for thread in process["threads"]] == ["held", "waiting"]


def names_the_holder(process):
    holders = [thread["tid"] for thread in process["threads"] if thread.get("gil") == "held"]
    return holders and {"kind": "gil", "tid": holders[0],
                        "text": f"waits for the GIL held by thread {holders[0]}"} in waits(process).values()


@pytest.mark.pythons("pypy-3.9", "pypy-system")
@pytest.mark.needs("a real CPU's speed")  # the first in line for the GIL sleeps for only 100 us at a time
def test_gil_on_pypy(python):
    with start_hang(python, "contention", path="/nonexistent") as target:
        assert not wait_for_dump(target, names_the_holder)["deadlocks"]


@pytest.mark.pythons("pypy-system")
def test_queue_for_the_gil_on_pypy(python):
    script = ("import threading\n"
              "def spin():\n"
              "    while True: pass\n"
              "for _ in range(4): threading.Thread(target=spin).start()\n"
              "print(flush=True)")
    with Target(python.path, "-c", script) as target:
        assert not wait_for_dump(target, names_the_holder)["deadlocks"]


def test_deadlock_comes_first_in_plain_words(system_python):
    with start_hang(system_python, "gil_and_mutex") as target:
        main, worker = target.facts.main, target.facts.worker
        deadlocked(target)
        lines = timeless(run(PSTACK, target.pid).stdout).split("\n")
        alone = dump(target, "--thread", main)
    mutex = f"the mutex at {waits(alone)[main]['address']}"
    assert lines[2] == "Deadlock: 2 threads wait for each other"
    assert set(lines[3:5]) == {
        f'  thread {main} "MainThread" holds the GIL and waits for {mutex} held by thread {worker}',
        f'  thread {worker} "worker" waits for the GIL held by thread {main}'}
    assert (f'Thread {main} "MainThread": blocked in futex, holds the GIL, waits for {mutex} held by thread {worker}'
            in lines)
    assert owners(alone, main) == [("mutex", worker)] and not alone["deadlocks"]


@pytest.mark.parametrize("kind", ["000", "100", "200", "010"], ids=["normal", "recursive", "checking", "robust"])
def test_two_mutexes(system_python, kind):
    with start_hang(system_python, "two_mutexes", *kind) as target:
        facts = target.facts
        process = dump(target.wait_until_blocked())
        assert process["deadlocks"] == [sorted([facts.left, facts.right])]
        assert owners(process, facts.left, facts.right, facts.bystander) == [
            ("mutex", facts.right), ("mutex", facts.left), ("mutex", facts.left)]
        target.stop()
        for options in [], ["--python-only"], ["--capture", "kernel"] * has_kernels_copy():
            assert dump(target, *options)["deadlocks"] == process["deadlocks"]


def test_cycle_with_a_timeout_is_no_deadlock(system_python):
    with start_hang(system_python, "timed_cycle") as target:
        facts = target.facts
        process = dump(target.wait_until_blocked())
    assert owners(process, facts.left, facts.right) == [("mutex", facts.right), ("mutex", facts.left)]
    assert waits(process)[facts.right]["timeout"] and not process["deadlocks"]


def test_own_and_abandoned_mutex(system_python):
    with start_hang(system_python, "own_and_abandoned_mutex") as target:
        wait_until(lambda: target.facts.ended not in target.tids(), "the owner has ended")
        process = dump(target.wait_until_blocked())
        text = run(PSTACK, target.pid).stdout
    heir = waits(process)[target.facts.heir]
    assert process["deadlocks"] == [[target.facts.own]] and heir["owner_gone"] and "tid" not in heir
    assert "a thread waits for itself" in text
    assert f"the mutex at {heir['address']} held by a thread that has ended" in text


def check_python_locks(process, facts):
    (sleeper,) = (thread["tid"] for thread in process["threads"] if thread.get("syscall") == syscall_of("pause"))
    assert process["deadlocks"] == [sorted([facts.left, facts.right])]
    assert owners(process, facts.left, facts.right, facts.joiner, facts.c_joiner, facts.plain) == [
        ("rlock", facts.right), ("rlock", facts.left), ("join", facts.left), ("join", sleeper), ("lock", None)]


def test_python_locks(python):
    with start_hang(python, "python_locks") as target:
        check_python_locks(dump(target.wait_until_blocked()), target.facts)


def test_join_at_exit(python):
    with start_hang(python, "join_at_exit") as target:
        process = dump(target.wait_until_blocked())
        main, worker = (thread["tid"] for thread in process["threads"])
    assert owners(process, main, worker) == [("join", worker), ("rlock", main)]
    assert process["deadlocks"] == [sorted([main, worker])]


@pytest.mark.pythons("conda-2.7", "system", "conda-3.13", "conda-3.15")
@pytest.mark.parametrize("how, kind", [("join_main", "join"), ("condition", "rlock")])
def test_cycles_through_the_main_thread(python, how, kind):
    with start_hang(python, how) as target:
        main, worker = target.facts.main, target.facts.worker
        assert owners(deadlocked(target), main, worker) == [(kind, worker), (kind, main)]


@pytest.mark.needs("root", "unshare")
def test_owners_in_a_pid_namespace(system_python):
    with start_hang(system_python, "two_mutexes", wrapper=["unshare", "--pid", "--fork", "--kill-child"]) as wrapper:
        pid = wrapper.proc("children").strip()

        def cycle():
            process = json.loads(run(PSTACK, "--json", pid).stdout)
            return process["deadlocks"] and {thread["name"] for thread in process["threads"]
                                             if thread["tid"] in process["deadlocks"][0]}
        assert wait_until(cycle, "it hangs") == {"left", "right"}


@pytest.mark.pythons("system", "conda-3.14t")
@pytest.mark.slow
def test_contention_is_no_deadlock(python):
    with start_hang(python, "contention") as target:
        kinds = []

        def dump_once_more():
            process = dump(target)
            assert not process["deadlocks"]
            kinds.append({wait["kind"] for wait in waits(process).values() if "tid" in wait})
            return len(kinds) >= 60 and {"mutex", "rlock"} <= set().union(*kinds)
        wait_until(dump_once_more, "contention is seen")


def test_descriptors(system_python, tmp_path):
    with start_hang(system_python, "descriptors", tmp_path) as target:
        facts = target.facts
        found = waits(dump(target.wait_until_blocked()))
        text = timeless(run(PSTACK, target.pid).stdout)
    (pipe,), (accept,), (tcp,), (unix,), (fifo,) = (found[tid]["descriptors"] for tid in (
        facts.pipe, facts.accept, facts.tcp, facts.unix, facts.fifo))
    server, client = f"127.0.0.1:{facts.server_port}", f"127.0.0.1:{facts.client_port}"
    assert (pipe["fd"], pipe["type"], pipe["peer_pid"]) == (facts.pipe_fd, "pipe", facts.child)
    assert (accept["local_address"], tcp["local_address"], tcp["remote_address"]) == (server, client, server)
    assert (unix["remote_address"], unix["peer_pid"]) == (f"{tmp_path}/socket", target.pid)
    assert (fifo["type"], fifo["name"]) == ("file", f"{tmp_path}/fifo")
    for tid in facts.epoll, facts.select:
        assert sorted(descriptor["fd"] for descriptor in found[tid]["descriptors"]) == facts.watched
    assert found[facts.wait] == {"kind": "child", "pid": facts.child, "process": facts.child,
                                 "text": f"waits for child process {facts.child}"}
    assert f"fd {pipe['fd']}, {pipe['name']}, whose other end is in process {facts.child} (cat)\n" in text
    assert f"a TCP socket listening on {server}\n" in text and f"a TCP socket from {client} to {server}\n" in text


@pytest.mark.pythons("system", "conda-3.8", "conda-3.14t", "conda-3.15")
def test_collection_in_progress(python):
    with start_hang(python, "collection") as target, start_hang(python, "timed_cycle") as other:
        assert dump(target.wait_until_blocked())["collecting"] and "collecting" not in dump(other.wait_until_blocked())
        assert "A garbage collection is in progress." in run(PSTACK, target.pid).stdout


@pytest.mark.kernel_cores
@pytest.mark.pythons("system", "conda-3.14")
def test_in_a_core(python, tmp_path):
    with start_hang(python, "python_locks", wrapper=dumping_core_in(tmp_path)) as target:
        target.wait_until_blocked().process.send_signal(signal.SIGABRT)
        process = json.loads(run(PSTACK, "--json", "--core", wait_for_core(target, tmp_path)).stdout)
    check_python_locks(process, target.facts)
    assert waits(process)[target.pid]["descriptors"] == [{"fd": 0, "text": "fd 0"}]


def test_in_gdb(gdb, system_python, tmp_path):
    # With the usual interval, GDB may stop the worker between two of its waits.
    with start_hang(system_python, "gil_and_mutex", 3600) as target:
        main, worker = target.facts.main, target.facts.worker
        deadlocked(target)
        _, before, live, after, _ = run_gdb(gdb, ["-p", target.pid], "up 2", "frame", "mixed threads", "frame",
                                            f"gcore {tmp_path}/core")
    (core,) = run_gdb(gdb, [system_python.path, tmp_path / "core"], "mixed threads")
    assert before == after
    for text in live, core:
        assert text.startswith("Deadlock: 2 threads wait for each other\n")
        assert f'thread {worker} "worker" waits for the GIL held by thread {main}\n' in text
        assert re.search(rf'\* \d +{main} "MainThread" in gil_and_mutex: blocked in futex, holds the GIL, waits', text)
