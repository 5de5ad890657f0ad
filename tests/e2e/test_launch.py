"""poorman-sample -- COMMAND, and --subprocesses."""

import collections
import os
import re
import signal
import types
from pathlib import Path

import pytest

import harness
from harness import (READ_OF_STDIN, SAMPLER, TARGETS, TIMEOUT, Target, finish, functions, open_files, parse_folded, run,
                     start_sampler, wait_for_ticks, wait_until)
from terminal import Terminal

WORK = TARGETS / "work.py"


def launch(*command, options=(), **run_options):
    return run(SAMPLER, "--capture", harness.capture, "-r", 1000, "-f", "folded", *options, "--", *command,
               **run_options)


@pytest.mark.pythons("system", "conda-3.8", "conda-3.14")
def test_follows_wrappers_and_exits_with_the_status(python):
    result = launch("env", "sh", "-c", 'exec "$@"', "sh", python.path, WORK, "once", 7, check=False)
    stacks = [functions(stack) for stack in parse_folded(result.stdout)]
    assert result.returncode == 7
    assert any(stack[:3] == ["<module>", "once", "burn_until_sampled"] for stack in stacks)
    assert any("<module>" not in stack[0] for stack in stacks), "the interpreter's start was not seen"


def test_commands_that_do_not_run_or_end_at_once(tmp_path):
    for command, status, message in ("no-such-command", 127, "No such file"), (tmp_path, 126, "Permission denied"):
        result = launch(command, check=False)
        assert result.returncode == status and f"cannot run {command}: {message}" in result.stderr
    assert re.match(r"Process \d+: true", run(SAMPLER, "--", "true").stdout)
    assert launch("sh", "-c", "kill -SEGV $$", check=False, cwd=tmp_path).returncode == -signal.SIGSEGV
    assert launch("touch", tmp_path / "ran", options=["-o", tmp_path / "absent/out"], check=False).returncode == 1
    assert not (tmp_path / "ran").exists()


def test_command_inherits_what_it_would_without_us(tmp_path):
    script = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; ls /proc/self/fd; env | grep -v ^_= | sort"
    wrapper = "prlimit", "--nofile=333:"
    plain = run(*wrapper, "sh", "-c", script).stdout
    assert run(*wrapper, SAMPLER, "-o", tmp_path / "out", "--", "sh", "-c", script).stdout == plain


def wait_until_reading(greeting):
    """Python puts off a signal that comes just before a read until that read returns."""
    syscall = Path("/proc", re.search(r"ready (\d+)", greeting)[1], "syscall")
    wait_until(lambda: syscall.read_text().startswith(READ_OF_STDIN), "the command reads")


def test_signals_sent_to_us_reach_the_command(system_python, tmp_path):
    with Target(SAMPLER, "--mode", "wall", "-o", tmp_path / "out.folded", "--", system_python.path, WORK,
                "echo_signals") as sampler:
        for number in signal.SIGINT, signal.SIGUSR1:
            wait_until_reading(sampler.greeting)
            sampler.process.send_signal(number)
            assert sampler.read_line() == f"got {number.name}"
        sampler.process.terminate()
        assert sampler.process.wait(TIMEOUT) == -signal.SIGTERM
    assert parse_folded((tmp_path / "out.folded").read_text())


def test_duration_ends_the_recording_but_not_the_command(system_python, tmp_path):
    with Target(SAMPLER, "-d", "0.1", "-o", tmp_path / "out", "--", system_python.path, WORK,
                "echo_signals") as sampler:
        wait_until((tmp_path / "out").exists, "the profile is written")
        assert sampler.ask("more") == "read more"
        wait_until_reading(sampler.greeting)
        sampler.process.send_signal(signal.SIGUSR1)
        assert sampler.read_line() == "got SIGUSR1"
        sampler.process.stdin.close()
        assert sampler.process.wait(TIMEOUT) == 0


def test_command_has_the_terminal_and_job_control(system_python, tmp_path):
    with Terminal("bash", "--norc", "-i", env={"PS1": "prompt> ", "HISTFILE": ""}, columns=200, lines=50) as terminal:
        terminal.type(f"{SAMPLER} --mode wall -o {tmp_path}/out -- {system_python.path} {WORK} echo_signals\n")
        terminal.wait_for(r"ready \d+ True")
        wait_until_reading(terminal.text())
        terminal.type("\x03")
        terminal.wait_for("got SIGINT")
        terminal.type("\x1a")
        terminal.wait_for(r"(?s)Stopped.*\nprompt>")
        terminal.type("fg\n")
        terminal.wait_for(r"fg\n.*poorman-sample")
        terminal.type("hello\n")
        terminal.wait_for("read hello")
        terminal.type("\x04")
        terminal.wait_for(r"(?s)read hello.*\nprompt>")
        terminal.type("echo status $?\n")
        terminal.wait_for("status 0")
        assert terminal.text().count("got SIGINT") == 1
    assert "echo_signals" in (tmp_path / "out").read_text()


def processes_by_function(folded):
    found = collections.defaultdict(set)
    for stack in parse_folded(folded):
        assert re.fullmatch(r"process \d+ \(.+\)", stack[0])
        for name in functions(stack):
            found[name].add(stack[0])
    return found


@pytest.mark.pythons("system", "conda-3.13")
@pytest.mark.ways
@pytest.mark.slowest
def test_subprocesses_of_a_command(python):
    found = processes_by_function(launch(python.path, WORK, "family", options=["--subprocesses"]).stdout)
    assert len(found["in_pool_worker"]) == 2 and any("spawn_main" in root for root in found["in_pool_worker"])
    assert len(found["in_short_child"]) == 10
    assert [root.split()[-1] for root in found["in_orphan"]] == ["in_orphan)"]


def test_subprocesses_of_a_running_process(system_python):
    with system_python.start("work.py", "children_on_request") as target, system_python.start("work.py", "mixture"):
        with start_sampler(target, "--subprocesses", "-f", "folded") as sampler:
            wait_until(lambda: len(os.listdir(f"/proc/{sampler.pid}/task")) > 1, "the sampler is at work")
            target.process.stdin.write(b"\n")
            found = processes_by_function(finish(sampler)[0])
    assert len(found["in_pool_worker"]) == 3 and len(found["in_short_child"]) == 10
    assert "mixture" not in found


@pytest.mark.parametrize("named", ["parent", "child"])
def test_exec_after_vfork(system_python, tmp_path, named):
    # The child waits between the two, since opening a FIFO does.
    os.mkfifo(tmp_path / "gate")
    script = (f"import os, sys; print(flush=True)\n"
              f"os.posix_spawn(sys.executable, ['child', '{WORK}', 'once', '0'], os.environ,\n"
              f"               file_actions=[(os.POSIX_SPAWN_OPEN, 9, '{tmp_path}/gate', os.O_RDONLY, 0)]); os.wait()")
    with Target(system_python.path, "-c", script) as target:
        child = int(wait_until(lambda: target.proc("children"), "it has a child"))
        first = target if named == "parent" else types.SimpleNamespace(pid=child)
        with start_sampler(first, "--subprocesses", "-f", "folded") as sampler:
            try:
                wait_until(lambda: f"/proc/{child}" in open_files(sampler), "the sampler has found the child")
                wait_for_ticks(sampler, 2)
            finally:
                os.close(os.open(tmp_path / "gate", os.O_WRONLY))
            (root,) = processes_by_function(finish(sampler)[0])["burn"]
    assert root.startswith(f"process {child} (child ")
