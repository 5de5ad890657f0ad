"""The target comes to no harm, and nothing that it does hangs us."""

import signal
from pathlib import Path

import pytest

from harness import PSTACK, TIMEOUT, Target, build, dump, functions, names, run, sample, start_sampler, wait_until


def hazard(name):
    return Target(build("hazards", "hazards.c", "-pthread"), name)


def assert_runs_free(target):
    assert all(target.status("TracerPid", tid) == "0" for tid in target.tids())
    target.wait_until_spinning()


def test_no_signal_is_lost_or_doubled():
    with hazard("signals") as target:
        stops = 0
        while stops < 3000:
            stops += sample(target, rate=10000).stats["stops"]
        sent, received = target.ask().split()
    assert sent == received


def test_stop_that_cuts_a_write_short_is_reported(system_python):
    """/proc cannot tell a thread that runs in the kernel from one that runs its own code; see docs/safety.md."""
    with system_python.start("large_writes.py") as target, start_sampler(target) as sampler:
        assert target.read_line() == "short"
        sampler.send_signal(signal.SIGINT)
        assert "may be why that call returned early" in sampler.communicate(timeout=TIMEOUT)[1]


def test_stopped_process_is_shown_and_stays_stopped(system_python):
    with system_python.start("chain.py", "spin").wait_until_spinning().stop() as target:
        for options in [], ["--no-cache"]:
            (thread,) = dump(target, *options)["threads"]
            assert thread["state"] == "stopped" and thread["complete"] and "produce" in names(thread)
            wait_until(lambda: target.status("State") == "T", "it is stopped again")
        assert not sample(target, seconds=0.1).stacks
        assert target.status("State") == "T"
        target.process.send_signal(signal.SIGCONT)
        assert_runs_free(target)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTSTP])
def test_sampler_killed_or_suspended_leaves_it_running(system_python, how):
    with system_python.start("deep.py", 500, "spin", "main") as target:
        for _ in range(15):
            # At this rate the target is stopped nearly all the time.
            with start_sampler(target, "-r", 100000, "--no-cache") as sampler:
                wait_until(lambda: target.status("State") == "t", "it is held")
                sampler.send_signal(how)
                if how == signal.SIGKILL:
                    sampler.wait(TIMEOUT)
                else:
                    wait_until(lambda: ") T " in Path(f"/proc/{sampler.pid}/stat").read_text(), "we are suspended")
                assert_runs_free(target)


def test_exec_from_a_thread_hangs_nobody():
    with hazard("exec") as target:
        shown = sum(run(PSTACK, target.pid, check=False).returncode == 0 for _ in range(150))
        stacks, _ = sample(target, seconds=2, rate=2000)
        assert target.process.poll() is None
    assert shown and any(stack[-1] == "spin" for stack in stacks)


def test_threads_that_come_and_go():
    with hazard("churn") as target:
        stacks, stats = sample(target, "--mode", "wall", seconds=2, rate=2000)
        for _ in range(20):
            assert dump(target)["threads"][0]["tid"] == target.pid
        assert target.process.poll() is None
    assert stats["seconds"] == 2 and any("main" in stack for stack in stacks)
    assert stats["samples_with_gap"] < stats["samples"] / 100


def test_parent_stuck_in_vfork_is_read_without_waiting_for_it():
    with hazard("vfork") as target:
        wait_until(lambda: target.status("State") == "D", "it waits for its child")
        parent, spinner = dump(target.wait_until_spinning(target.tids()[1]))["threads"]
    assert parent["state"] == "blocked" and parent["syscall"] == "vfork"
    assert parent["complete"] and names(parent)[-2:] == ["stuck_in_vfork", "main"]
    assert names(spinner) == ["spin"]


def test_main_thread_that_has_ended():
    with hazard("zombie-leader") as target:
        wait_until(lambda: target.status("State") == "Z", "the main thread ends")
        leader, spinner = dump(target.wait_until_spinning(target.tids()[1]))["threads"]
        stacks, _ = sample(target, "--mode", "wall", seconds=0.2)
    assert leader["state"] == "zombie" and leader["frames"] == []
    assert names(spinner) == ["spin"] and [functions(stack) for stack in stacks] == [["spin"]]


@pytest.mark.needs("root", "unshare")
@pytest.mark.pythons("system", "conda-3.8")
def test_target_in_its_own_pid_and_mount_namespaces(python, tmp_path):
    # The host has another file at the path that the target loads its extension from.
    (tmp_path / "native.so").write_bytes(python.extension("-O0").read_bytes())
    script = f'mount --bind "{python.extension()}" "{tmp_path}/native.so" && "$@"; exit'
    wrapper = ["unshare", "--pid", "--mount", "--fork", "--kill-child", "sh", "-c", script, "sh"]
    with python.start("chain.py", "read", wrapper=wrapper, path=tmp_path) as outer:
        pid = outer.pid
        for _ in range(2):
            pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        wait_until(lambda: Path(f"/proc/{pid}/syscall").read_text().startswith("0 "), "it blocks")
        # Without these capabilities /proc/PID/map_files is closed, and the file is found by its path.
        for prefix in [], ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]:
            text = run(*prefix, PSTACK, pid).stdout
            assert "gap" not in text and "holds the GIL" in text
            assert text.index("produce") < text.index("through_c") < text.index("py  outer")
