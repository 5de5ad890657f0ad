"""The plugin words deadlocks and groups of tasks by itself. It must say what pstack-mixed says of the same process."""

import json
import re

import pytest

from harness import PSTACK, run, run_gdb, start_hang, wait_for_dump

# The names of a group's tasks, and its heading. A shared start is shown if it has three bytes of whole characters.
GROUPS = [
    (["worker-1", "worker-2", "worker-30"], '3 tasks "worker-*"'),
    (["same", "same"], '2 tasks "same"'),
    (["abc1", "abc2"], '2 tasks "abc*"'),
    (["job", "job-2"], '2 tasks "job*"'),
    (["ab1", "ab2"], "2 tasks"),
    (["left", "right"], "2 tasks"),
    (["größe", "grün"], "2 tasks"),
    (["日本", "日付"], '2 tasks "日*"'),
    (["\x1ba", "\x1bb"], "2 tasks"),
    (["x"], 'Task "x"'),
    (["*"], 'Task "*"'),
    ([""], 'Task ""'),
]


@pytest.fixture(autouse=True)
def utf_8(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def task_groups(text):
    """Each heading, with the function and line of each of its frames."""
    groups = re.findall(r"^((?:Task|Greenlet|\d+ tasks|\d+ greenlets)\b.*)\n((?:  .*\n)*)", text, re.M)
    return [(heading, re.findall(r"^ +(?:py|\[py\]) +(\S+) .*:(\d+)$", frames, re.M)) for heading, frames in groups]


def agreed_task_groups(gdb, target):
    groups = task_groups(run(PSTACK, "--tasks", target.wait_until_blocked().pid).stdout)
    assert groups and all(frames for _, frames in groups)
    assert task_groups(run_gdb(gdb, ["-p", target.pid], "mixed tasks")[0]) == groups
    return groups


def test_names_of_groups_of_tasks(gdb, system_python):
    with system_python.start("task_names.py", json.dumps([names for names, _ in GROUPS])) as target:
        groups = agreed_task_groups(gdb, target)
    headings = {frames[-1][0]: heading for heading, frames in groups}
    assert [headings[f"group_{number}"] for number in range(len(GROUPS))] == [heading for _, heading in GROUPS]


@pytest.mark.parametrize("server", ["asyncio", "gevent"])
def test_tasks_of_a_server(gdb, system_python, server):
    with system_python.start("servers.py", server, 5) as target:
        assert len(agreed_task_groups(gdb, target)) > 2


# With the usual switch interval, GDB may stop the thread that wants the GIL between two of its waits.
@pytest.mark.parametrize("hang", [("gil_and_mutex", 3600), ("python_locks",), ("own_and_abandoned_mutex",)],
                         ids=lambda hang: hang[0])
def test_deadlocks(gdb, system_python, hang):
    def deadlocks(text):
        return re.findall(r"^Deadlock.*\n(?:  thread .*\n)+", text, re.M)
    with start_hang(system_python, *hang) as target:
        wait_for_dump(target, lambda process: process["deadlocks"])
        (expected,) = deadlocks(run(PSTACK, target.pid).stdout)
        assert deadlocks(run_gdb(gdb, ["-p", target.pid], "mixed threads")[0]) == [expected]
