"""Deadlocks across processes."""

import contextlib
import json
import re
import types
from pathlib import Path

import pytest

from harness import PSTACK, Target, build, run, wait_until


@contextlib.contextmanager
def start_family(python, how, directory, *arguments, **options):
    with python.start("families.py", how, directory, *arguments, **options) as target:
        target.facts = types.SimpleNamespace(**json.loads(target.greeting))
        yield target


def dump_all(*arguments):
    lines = run(PSTACK, "--json", *arguments).stdout.splitlines()
    return {process["pid"]: process for process in map(json.loads, lines)}


def cycles(processes):
    return {pid: [[(member["pid"], member["tid"]) for member in cycle] for cycle in process["probable_deadlocks"]]
            for pid, process in processes.items() if process["probable_deadlocks"]}


def wait_for_cycles(*arguments):
    return wait_until(lambda: cycles(dump_all(*arguments)), "a cycle is found")


def children(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def wait_until_still(pid):
    """Until all threads of the process and its descendants sleep."""
    def look(pid):
        threads = list(Path(f"/proc/{pid}/task").iterdir())
        own = [("\nState:\tS" in (thread / "status").read_text(), (thread / "schedstat").read_text())
               for thread in threads]
        return own + [state for thread in threads for child in (thread / "children").read_text().split()
                      for state in look(child)]

    def is_still():
        first = look(pid)
        return all(sleeps for sleeps, _ in first) and first == look(pid)
    wait_until(is_still, "all sleep")


@pytest.mark.pythons("system", "conda-3.8", "conda-3.14t")
@pytest.mark.slow
def test_joined_before_its_queue_is_read(python, tmp_path):
    with start_family(python, "queue", tmp_path) as target:
        parent, child = target.pid, target.facts.child
        found = wait_for_cycles("--subprocesses", parent)
        (feeder,) = {int(thread.name) for thread in Path(f"/proc/{child}/task").iterdir()} - {child}

        def text_with_peer():
            text = run(PSTACK, "--subprocesses", parent).stdout
            return re.search(r"waits for room in .* is in process", text) and text
        text = wait_until(text_with_peer, "text has the cycle, and the search for peers had time enough")
        assert not cycles(dump_all(parent))
    cycle = [(parent, parent), (child, child), (child, feeder)]
    assert found == {parent: [cycle], child: [cycle]}
    assert re.match(rf"""Probable deadlock: 3 threads wait for each other
  thread {parent} of process {parent} waits for child process {child}
  thread {child} of process {child} waits for the end of thread {feeder}
  thread {feeder} of process {child} waits for room in fd \d+, pipe:\[\d+\], whose other end is in process {parent} .*

Process {parent}: """, text) and text.count("Probable deadlock") == 1


@pytest.mark.needs("root", "unshare")  # the server and its child end with the namespace
@pytest.mark.pythons("conda-3.14")
def test_cycle_through_a_fork_server(python, tmp_path):
    with start_family(python, "fork_server", tmp_path, env={"TMPDIR": str(tmp_path)},
                      wrapper=["unshare", "--pid", "--fork", "--kill-child"]) as wrapper:
        parent = int(wrapper.proc("children"))
        (cycle,) = wait_for_cycles("--subprocesses", parent)[parent]
        _, server, child = (pid for pid, _ in cycle)
        assert children(server) == [child] and server in children(parent)


def test_several_producers_make_one_cycle(system_python, tmp_path):
    with start_family(system_python, "queue", tmp_path, 3) as target:
        found = wait_for_cycles("--subprocesses", target.pid)
    assert found.keys() == {target.pid, target.facts.child} and len(found[target.pid]) == 1


@pytest.mark.parametrize("how", ["unread_output", "any_child", "duplex_pipe", "polled_output", "crossed_locks",
                                 "shared_lock", "careless_supervisor"])
def test_two_processes_named_by_their_ids(system_python, how, tmp_path):
    with start_family(system_python, how, tmp_path) as target:
        parent, child = target.pid, target.facts.child
        cycle = [(parent, parent), (child, child)]
        assert wait_for_cycles(parent, child) == {parent: [cycle], child: [cycle]}


def test_cycle_is_merged_and_redacted(system_python, tmp_path):
    (directory := tmp_path / "password=planted0secret").mkdir()
    with start_family(system_python, "crossed_locks", directory) as target:
        def text(*options):
            found = run(PSTACK, *options, target.pid, target.facts.child).stdout
            return found.count("Probable deadlock: 2 threads") == 1 and found
        assert "planted0secret" in wait_until(lambda: text("--merge"), "the merge has the cycle")
        for options in ["--redact"], ["--redact", "--merge"]:
            assert "planted0secret" not in wait_until(lambda: text(*options), "the text has the cycle")


def test_cycle_through_a_lock_and_a_child(system_python, tmp_path):
    with start_family(system_python, "lock_and_child", tmp_path) as target:
        parent, child = target.pid, target.facts.child
        cycle = [(parent, parent), (parent, target.facts.waiter), (child, child)]
        assert wait_for_cycles(parent, child) == {parent: [cycle], child: [cycle]}


def test_our_own_stop_hides_no_cycle():
    with Target(build("unread_output", "unread_output.c", "-O0")) as target:
        wait_until_still(target.pid)
        before = target.times_scheduled()
        assert len(wait_for_cycles("--capture", "ptrace", "--subprocesses", target.pid)) == 2
        assert target.times_scheduled() > before


@pytest.mark.needs("root", "unshare")
def test_in_a_pid_namespace(system_python, tmp_path):
    with start_family(system_python, "unread_output", tmp_path,
                      wrapper=["unshare", "--pid", "--fork", "--kill-child"]) as wrapper:
        parent = int(wrapper.proc("children"))
        (child,) = children(parent)
        assert wait_for_cycles("--subprocesses", parent)[child] == [[(parent, parent), (child, child)]]


@pytest.mark.parametrize("case", ["late_reader", "alarm", "third_holder", "idle_pools", "idle_worker",
                                  "polled_output 3600", "supervisor"])
def test_wait_that_may_yet_end_is_no_deadlock(system_python, case, tmp_path):
    how, *arguments = case.split()
    with start_family(system_python, how, tmp_path, *arguments) as target:
        wait_until_still(target.pid)
        processes = dump_all(*(["--subprocesses"] if how == "idle_pools" else [target.facts.child]), target.pid)
    assert not cycles(processes) and "waits_for" in processes[target.facts.child]["threads"][0]


def test_pipeline_with_a_slow_member():
    with Target("sh", "-c", "exec 3<&0; echo; yes | cat | sh -c 'read -r line <&3'") as shell:
        wait_until(lambda: len(shell.proc("children").split()) == 3, "the pipeline has started")
        wait_until_still(shell.pid)
        processes = dump_all("--subprocesses", shell.pid)
    assert len(processes) == 4 and not cycles(processes)


def test_taking_turns_is_no_deadlock(system_python, tmp_path):
    with start_family(system_python, "ping_pong", tmp_path) as target:
        for _ in range(3):
            assert not cycles(dump_all(target.pid, target.facts.child))
