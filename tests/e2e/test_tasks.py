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
