"""A process in a frozen cgroup is called frozen, and shown."""

import contextlib
import json
import os
from pathlib import Path

import pytest

from harness import PSTACK, SAMPLER, Target, dump, names, run, start_hang, wait_until

# By version: the file and words that freeze and thaw a group, and those that confirm it.
CONTROLS = {2: ("cgroup.freeze", "1", "0", "cgroup.events", "frozen 1"),
            1: ("freezer.state", "FROZEN", "THAWED", "freezer.state", "FROZEN")}
NOTICE = "was found frozen"


def own_group(version):
    for line in Path("/proc/self/cgroup").read_text().split():
        _, controllers, path = line.split(":", 2)
        for place in {(2, ""): ["unified", ""], (1, "freezer"): ["freezer"]}.get((version, controllers), []):
            group = Path(f"/sys/fs/cgroup/{place}{path}")
            if os.access(group / "cgroup.procs", os.W_OK):
                return group
    pytest.skip(f"this machine has no freezer of version {version} that we may use")


@contextlib.contextmanager
def frozen(target, version):
    """The group that is frozen is the parent of the target's."""
    control, freeze, thaw, state, confirmation = CONTROLS[version]
    home = own_group(version)
    with contextlib.ExitStack() as undo:
        outer = home / f"mixedframes-{target.pid}"
        for group in outer, outer / "inner":
            group.mkdir()
            undo.callback(group.rmdir)
        (outer / "inner/cgroup.procs").write_text(str(target.pid))
        undo.callback((home / "cgroup.procs").write_text, str(target.pid))
        (outer / control).write_text(freeze)
        undo.callback((outer / control).write_text, thaw)
        wait_until(lambda: confirmation in (outer / state).read_text(), "it is frozen")
        yield


@pytest.mark.needs("root")
@pytest.mark.ways
@pytest.mark.parametrize("version, sleeps", [(1, True), (1, False), (2, False)])
def test_frozen_process(system_python, capture, version, sleeps):
    script = f"import time\ndef produce():\n print(flush=True)\n while True: {sleeps} and time.sleep(999)\nproduce()"
    with Target(system_python.path, "-c", script) as target:
        target.wait_until_blocked() if sleeps else target.wait_until_spinning()
        with frozen(target, version):
            result = run(PSTACK, "--json", "--locals", "--debug", "--capture", capture, target.pid)
            (thread,) = json.loads(result.stdout)["threads"]
            assert thread["frozen"] and "produce" in names(thread) and NOTICE in result.stderr
            assert "did not stop in time" not in result.stderr
            assert '": frozen' in run(PSTACK, target.pid).stdout
            for mode in "cpu", "wall":
                command = SAMPLER, "-p", target.pid, "-d", 0.05, "--mode", mode, "--capture", capture
                wait_until(lambda: NOTICE in run(*command).stderr, "a recording has had a tick")
        result = run(PSTACK, "--json", target.pid)
        assert "frozen" not in json.loads(result.stdout)["threads"][0] and not result.stderr


@pytest.mark.needs("root", "unshare")
def test_frozen_group_that_is_out_of_sight(system_python):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target, frozen(target, 2):
        if target.proc("wchan") == "get_signal":
            pytest.skip("this kernel has the freezer's function inlined, so only the group shows that it is frozen")
        result = run("unshare", "--mount", "sh", "-c", f"mount -t tmpfs none /sys/fs/cgroup && {PSTACK} {target.pid}")
    assert NOTICE in result.stderr


@pytest.mark.needs("root")
@pytest.mark.ways
def test_deadlock_of_a_frozen_process(system_python):
    with start_hang(system_python, "two_mutexes").wait_until_blocked() as target, frozen(target, 2):
        assert dump(target)["deadlocks"] == [sorted([target.facts.left, target.facts.right])]
