"""--tasks: asyncio tasks and greenlets, compared with the target's own account."""

import json
import re

import pytest

from harness import PSTACK, dump, run, run_gdb


def stack(task):
    return [[frame["function"].split(".")[-1], frame["line"]] for frame in task["frames"]]


def stacks_by_name(process):
    assert {task["kind"] for task in process["tasks"]} == {"asyncio"}
    assert len({task["name"] for task in process["tasks"]}) == len(process["tasks"])
    return {task["name"]: stack(task) for task in process["tasks"]}


@pytest.mark.since(3, 8)
def test_asyncio_tasks(python):
    with python.start("servers.py", "asyncio", 5) as target:
        process = dump(target.wait_until_blocked(), "--tasks", "--locals")
    assert stacks_by_name(process) == json.loads(target.greeting)
    requests = [task["frames"][-1]["locals"].get("request") for task in process["tasks"]]
    assert sorted(filter(None, requests)) == sorted(repr(b"GET /%d\n" % number) for number in range(20))


@pytest.mark.pythons("system", "conda-3.14t", "conda-3.15")
def test_10000_tasks_of_a_busy_server_read_as_a_few_stacks(python):
    with python.start("servers.py", "asyncio", 10000, "busy") as target:
        result = run(PSTACK, "--tasks", "--python-only", target.pid)
    assert re.search(r'\n\n10000 tasks "Task-\*"\n  py  sleep .*\n  py  \S*wrap .*\n\n20 tasks "Task-\*"\n',
                     result.stdout)
    assert 'Task "consumer \\x1b"\n' in result.stdout and result.stdout.count("\n") < 60 and not result.stderr


@pytest.mark.pythons("system", "gevent-3.8", "gevent-3.10", "gevent-3.12", "gevent-3.14")
@pytest.mark.needs("a system greenlet of 1.0")
def test_greenlets(python):
    with python.start("servers.py", "gevent", 30) as target:
        tasks = dump(target.wait_until_blocked(), "--tasks")["tasks"]
        text = run(PSTACK, "--tasks", target.pid).stdout
    assert sorted(map(stack, tasks)) == sorted(json.loads(target.greeting))
    assert {task["kind"] for task in tasks} == {"greenlet"} and {"first", "Hub"} <= {task["name"] for task in tasks}
    assert "\n30 greenlets\n" in text and "\n20 greenlets " in text


def test_what_is_not_understood_gives_a_notice(system_python):
    with system_python.start("servers.py", "gevent", 1, "4.0.0") as target:
        result = run(PSTACK, "--tasks", target.pid)
    assert "greenlet 4.0.0 is not understood" in result.stderr and "No suspended tasks" in result.stdout


@pytest.mark.parametrize("server, heading", [("asyncio", '20 tasks "Task-*"\n'), ("gevent", "20 greenlets ")])
def test_in_the_shell_in_gdb_and_in_a_core(gdb, system_python, tmp_path, server, heading):
    with system_python.start("servers.py", server, 5) as target:
        live = dump(target.wait_until_blocked(), "--tasks")["tasks"]
        assert heading in run(PSTACK, "-i", target.pid, input="tasks\n").stdout
        listed, _ = run_gdb(gdb, ["-p", target.pid], "mixed tasks", f"gcore {tmp_path}/core")
    assert listed.startswith(heading) and re.search(r"\n    \[py\] \S*handle at \S*servers.py:\d+\n", listed)
    assert json.loads(run(PSTACK, "--json", "--tasks", "--core", tmp_path / "core").stdout)["tasks"] == live


def links(process):
    """(awaiter, through, awaited), after checking that both ends list each link."""
    tasks = process["tasks"]
    names = {task["address"]: task["name"] for task in tasks}
    down = sorted((task["name"], link["through"], names[link["address"]])
                  for task in tasks for link in task.get("awaits", []))
    assert down == sorted((link["name"], link["through"], task["name"])
                          for task in tasks for link in task.get("awaited_by", []))
    return set(down)


def check_who_awaits_whom(python, how):
    with python.start("awaits.py", how) as target:
        process = dump(target.wait_until_blocked(), "--tasks", "--python-only")
    has_groups = python.version >= (3, 11)
    assert links(process) == {
        ("direct", "await", "of_direct"), ("gathers", "gather", "of_gather"), ("gathers", "gather", "direct"),
        ("waits", "wait", "first_of_wait"), ("waits", "wait", "second_of_wait"),
        ("waits_for", "await" if python.version >= (3, 12) else "wait_for", "of_wait_for"),
        ("shields", "shield", "of_shield"), ("takes_as_completed", "as_completed", "of_as_completed"),
        ("shares", "await", "shared"), ("shares_too", "await", "shared"), ("hen", "await", "egg"),
        ("egg", "await", "hen"), ("awaits_spinner", "await", "spins"), ("has_circle", "wait_for", "of_circle"),
        *[("ends_group", "TaskGroup", "of_group")] * has_groups}
    assert [(task["name"], task["group_owner"]["name"]) for task in process["tasks"] if "group_owner" in task] == [
        ("of_open_group", "stays_in_group")] * has_groups
    assert {"of_unawaited_gather", "of_expired_wait", "of_lookalike"} <= {task["name"] for task in process["tasks"]}


@pytest.mark.since(3, 8)
def test_who_awaits_whom(python):
    check_who_awaits_whom(python, "c")


@pytest.mark.since(3, 8)
@pytest.mark.slow
def test_who_awaits_whom_among_tasks_written_in_python(python):
    check_who_awaits_whom(python, "python")


@pytest.mark.needs("uvloop")
def test_who_awaits_whom_under_uvloop(system_python):
    check_who_awaits_whom(system_python, "uvloop")


def test_links_in_words(system_python):
    with system_python.start("awaits.py", "c") as target:
        target.ask()
        text = re.sub(r" +\S+:\d+\)?", "", run(PSTACK, "--tasks", target.pid).stdout)  # without files and lines
    assert '''Task "direct"
  awaiting task "of_direct" in of_direct
  py  direct
  awaited by task "gathers" in gathers, through gather
''' in text
    assert 'Task "awaits_spinner"\n  awaiting task "spins", running\n' in text and 'Task "spins"' not in text


def test_links_of_identical_tasks_share_a_line(system_python):
    with system_python.start("task_turns.py", 200) as target:
        target.ask()
        target.ask()
        text = run(PSTACK, "--tasks", "--python-only", target.pid).stdout
    assert re.search(r'\n100 tasks "Task-\*"\n(  awaiting .*\n)+  py  parent .*\n'
                     r'  awaited by task "Task-1" in main \(\S*task_turns.py:\d+\), through gather\n', text)
    assert re.search(r'\n  awaited by (99|100) tasks "Task-\*" in parent \(\S+\), through gather\n', text)
