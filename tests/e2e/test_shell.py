"""pstack-mixed -i."""

import re

import pytest

from harness import PSTACK, line_of, run, run_gdb, start_hang
from terminal import Terminal


@pytest.fixture
def hung(system_python):
    with start_hang(system_python, "two_mutexes") as target:
        yield target.wait_until_blocked()


def shell(*arguments, commands):
    return run(PSTACK, "-i", "--python-only", *arguments, input="".join(f"{command}\n" for command in commands))


def test_piped_commands(hung):
    result = shell(hung.pid, commands=["threads", "thread 1", "up", "bt", "down", "list", "frame 2", "up",
                                       f"t {hung.facts.right}", "quit", "help"])
    text = result.stdout
    assert "Deadlock: 2 threads" in text and "(mixed)" not in text and "leave;" not in text
    assert re.search(rf'\n> 2  {hung.facts.left} "left" in .*<lambda>: blocked .* the mutex .* \(deadlocked\)', text)
    assert re.search(r"\n #0  py  idle .*\n>#1  py  two_mutexes .*\n #2  py  <module> .*\n>#0  py  idle ", text)
    assert f"\n>{line_of('hangs.py', 'os.read(0, 1)'):4}      os.read(0, 1)\n" in text
    assert f'\nThread {hung.facts.right} "right": blocked' in text
    assert result.stderr == "pstack-mixed: this is the outermost frame\n"


def test_bad_commands_say_why_and_change_nothing(hung):
    complaints = {"bogus": "no command 'bogus'", "thread 0": "no thread 0", "thread -1": "not a number",
                  "frame 99999999999999999999999": "no frame", "up x": "not a number", "down": "innermost",
                  "list 9999": "has only", "sample": "usage", "sample 1x": "duration", "threads 1": "no argument"}
    result = shell(hung.pid, commands=[*complaints, "", "# a comment", "frame"])
    assert re.search(r"\n>#0  py  two_mutexes.<locals>.<lambda>", result.stdout)
    assert re.search(".*".join(complaints.values()), result.stderr, re.S)


def test_on_a_terminal(system_python):
    with system_python.start("work.py", "echo_signals") as target, \
            Terminal(PSTACK, "-i", target.wait_until_blocked().pid, lines=100, columns=200) as terminal:
        terminal.wait_for(r"\(mixed\)")
        assert target.ask("more") == "read more" and target.status("TracerPid") == "0"
        terminal.type("he\t\n")
        terminal.wait_for(r"(?s)take a new snapshot.*\n\(mixed\)")
        terminal.type("thread \t\n")
        terminal.wait_for(rf"(?s)thread {target.pid}\nThread .*\n\(mixed\)")
        terminal.type("half a line")
        terminal.wait_for("half a line")
        terminal.type("\x03")
        terminal.wait_for(r"half a line.*\n+\(mixed\)")
        terminal.type("\x1b[A\n")
        terminal.wait_for(rf"(?s)half a line.*thread {target.pid}\nThread .*\n\(mixed\)")
        terminal.type("sample 3600 wall\n")
        terminal.wait_for("Ctrl-C ends the recording")
        terminal.type("\x03")
        terminal.wait_for(r"(?s)samples in .*\n\(mixed\)")
        terminal.type("\x04")
        assert terminal.wait_for_exit() == 0 and terminal.settings() == terminal.first_settings


def test_refresh_and_the_end_of_the_process(system_python):
    with system_python.start("work.py", "echo_signals") as target, \
            Terminal(PSTACK, "-i", target.wait_until_blocked().pid, lines=100, columns=200) as terminal:
        terminal.wait_for(r"(?s): blocked in read.*\(mixed\)")
        target.stop()
        terminal.type("refresh\n")
        terminal.wait_for(": stopped in read")
        target.process.kill()
        target.process.wait()
        terminal.type("refresh\nbt\n")
        terminal.wait_for(r"(?s)has ended; the old snapshot is kept.*py  echo_signals")


def test_on_a_core(hung, tmp_path):
    run_gdb("gdb", ["-p", hung.pid], f"gcore {tmp_path}/core", plugin=False)
    result = shell("--core", tmp_path / "core", commands=["thread 1", "refresh", "list", "sample 1"])
    assert "Deadlock" in result.stdout and "os.read(0, 1)" in result.stdout and "cannot be sampled" in result.stderr
