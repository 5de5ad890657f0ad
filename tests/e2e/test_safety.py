"""The target comes to no harm, and nothing that it does hangs us."""

import fcntl
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (CPU, MOST_SAMPLES, PSTACK, SAMPLER, TIMEOUT, Target, build, dump, finish, functions, has_seen,
                     names, parse_folded, run, sample, sample_at_least, start_sampler, syscall_of, wait_for_samples,
                     wait_until)
from soak import soak

SIGNAL_TRIALS = 15  # a signal can come just between two stops, and then shows nothing


def hazard(*arguments):
    return Target(build("hazards", "hazards.c", "-pthread"), *map(str, arguments))


def assert_runs_free(target):
    assert all(target.status("TracerPid", tid) == "0" for tid in target.tids())
    target.wait_until_spinning()


@pytest.mark.ways("ptrace")
def test_no_signal_is_lost_or_doubled():
    stops = []

    def record_more():
        stops.append(sample(target, rate=10000).stats["stops"])
        return sum(stops) >= 3000
    with hazard("signals") as target:
        wait_until(record_more, "it has been stopped 3000 times")
        sent, received = target.ask().split()
    assert sent == received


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


def holding_sampler(target):
    """At this rate the target is stopped nearly all the time."""
    return start_sampler(target, "-r", 100000, "--no-cache")


def signal_during_a_stop(sampler, target, how):
    wait_until(lambda: target.status("State") == "t", "it is held")
    sampler.send_signal(how)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.ways("ptrace")
def test_sampler_killed_leaves_it_running(system_python, how):
    with system_python.start("deep.py", 500, "spin", "main") as target:
        for _ in range(SIGNAL_TRIALS):
            with holding_sampler(target) as sampler:
                signal_during_a_stop(sampler, target, how)
                sampler.communicate(timeout=TIMEOUT)
                assert_runs_free(target)


@pytest.mark.ways("ptrace")
def test_sampler_suspended_leaves_it_running(system_python):
    with system_python.start("deep.py", 500, "spin", "main") as target, holding_sampler(target) as sampler:
        for _ in range(SIGNAL_TRIALS):
            signal_during_a_stop(sampler, target, signal.SIGTSTP)
            wait_until(lambda: ") T " in Path(f"/proc/{sampler.pid}/stat").read_text(), "we are suspended")
            assert_runs_free(target)
            sampler.send_signal(signal.SIGCONT)


def test_exec_from_a_thread_hangs_nobody(capture):
    with hazard("exec") as target:
        statuses = {run(PSTACK, "--capture", capture, target.pid, check=False).returncode
                    for _ in range(150 if capture == "ptrace" else 30)}
        stacks = sample_at_least(1, target, seconds=2, rate=2000, until=has_seen("spin"))
        assert target.process.poll() is None
    assert statuses in ({0}, {0, 1}) and any(stack[-1] == "spin" for stack in stacks)


def test_threads_that_come_and_go():
    with hazard("churn") as target:
        # On a busy machine, one late stop stands for many ticks.
        stacks = sample_at_least(20000, target, "--mode", "wall", seconds=2, rate=5000)
        stats = sample(target, "--mode", "wall", seconds=0.5).stats
        for _ in range(20):
            assert dump(target)["threads"][0]["tid"] == target.pid
        assert target.process.poll() is None
    assert stats["seconds"] == 0.5 and any("main" in stack for stack in stacks)
    assert sum(count for stack, count in stacks.items() if "<gap" in "".join(stack)) < sum(stacks.values()) / 100


@pytest.mark.needs(*["bpf"] * (CPU == "aarch64"))  # where vfork is a leaf
def test_parent_stuck_in_vfork_is_read_without_waiting_for_it():
    with hazard("vfork") as target:
        wait_until(lambda: target.status("State") == "D", "it waits for its child")
        parent, spinner = dump(target.wait_until_spinning(target.tids()[1]))["threads"]
    assert parent["state"] == "blocked" and parent["uninterruptible"] and parent["syscall"] == syscall_of("vfork")
    assert parent["complete"] and names(parent)[-2:] == ["stuck_in_vfork", "main"]
    assert names(spinner) == ["spin"]


def test_main_thread_that_has_ended():
    with hazard("zombie-leader") as target:
        wait_until(lambda: target.status("State") == "Z", "the main thread ends")
        leader, spinner = dump(target.wait_until_spinning(target.tids()[1]))["threads"]
        stacks, _ = sample(target, "--mode", "wall", seconds=0.2)
    assert leader["state"] == "zombie" and leader["frames"] == []
    assert names(spinner) == ["spin"] and [functions(stack) for stack in stacks] == [["spin"]]


@pytest.mark.parametrize("command", [[PSTACK, "--locals", "--no-group"],
                                     [SAMPLER, "-d", "0.2", "--all-frames", "-f", "folded", "-p"]])
def test_writing_to_a_blocked_pipe_leaves_it_running(system_python, command):
    unread, pipe = os.pipe()
    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
    with system_python.start("deep.py", 500, "spin", "main") as target, \
            subprocess.Popen([*command, str(target.pid)], stdout=pipe, stderr=pipe) as tool:
        wait_until(lambda: "pipe_write" in Path(f"/proc/{tool.pid}/wchan").read_text(), "its output is blocked")
        assert_runs_free(target)
        os.close(unread)
        os.close(pipe)


def test_stop_and_continue_during_a_recording():
    with hazard("crowd", 0) as target, start_sampler(target, "--mode", "wall", "-r", 20000, "-f", "folded") as sampler:
        for _ in range(100):
            wait_for_samples(sampler, target, 3)
            target.process.send_signal(signal.SIGSTOP)
            wait_until(lambda: os.waitid(os.P_PID, target.pid, os.WSTOPPED | os.WNOHANG),
                       "its parent hears of the stop")
            wait_until(lambda: target.status("State") == "T", "it is stopped")
            target.process.send_signal(signal.SIGCONT)
            wait_until(lambda: target.status("State") == "R", "it runs")
        sampler.send_signal(signal.SIGINT)
        assert {stack[-1] for stack in parse_folded(finish(sampler)[0])} == {"spin"}
        assert_runs_free(target)


@pytest.mark.needs("root")
def test_recycled_id_is_not_taken_for_the_old_process():
    # Following a family, the sampler has nothing but the library to tell it of an end.
    with hazard("crowd", 0) as target, start_sampler(target, "--subprocesses", "-f", "folded") as sampler:
        wait_for_samples(sampler, target)
        sampler.send_signal(signal.SIGTSTP)
        wait_until(lambda: ") T " in Path(f"/proc/{sampler.pid}/stat").read_text(), "we are suspended")
        target.process.kill()
        target.process.wait()
        with hazard("take-id", target.pid):
            assert "successor" in names(dump(target)["threads"][0])
            sampler.send_signal(signal.SIGCONT)
            output, errors = finish(sampler)
    assert "spin" in output and "successor" not in output and "has ended" in errors


def test_two_samplers_and_a_dump_at_once(system_python):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        with start_sampler(target, "-f", "folded") as first:
            wait_for_samples(first, target)
            second = sample(target).stacks
            assert "produce" in names(dump(target)["threads"][0])
            first.send_signal(signal.SIGINT)
            for stacks in parse_folded(finish(first)[0]), second:
                assert stacks and all("produce" in functions(stack) for stack in stacks)
        assert_runs_free(target)


@pytest.mark.needs("gdb")
@pytest.mark.ways
def test_beside_a_debugger(system_python, capture):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target, \
            Target("gdb", "-nx", "-q", "-p", str(target.pid), stderr=subprocess.DEVNULL) as debugger:
        notice = f"another tracer, process {debugger.pid} (gdb), is attached"
        wait_until(lambda: target.status("State") == "t", "GDB has attached")
        held = run(PSTACK, "--json", target.pid)
        assert notice in held.stderr and "produce" in names(json.loads(held.stdout)["threads"][0])
        profile = run(SAMPLER, "-p", target.pid, "-d", 0.1, "--mode", "wall")
        assert notice in profile.stderr and "callback" in profile.stdout
        debugger.process.stdin.write(b"continue\n")
        running = run(PSTACK, "--capture", capture, target.wait_until_spinning().pid)
        assert notice in running.stderr
        assert ("gap another tracer has the thread" if capture == "ptrace" else "spin_forever") in running.stdout


@pytest.mark.ways("ptrace")
def test_short_soak():
    assert soak(min(10_000, MOST_SAMPLES))
