"""Python breakpoints and steps beside the rest of GDB: Ctrl-C, forks, other inferiors, and IDEs."""

import contextlib
import re
import subprocess

import pytest

import matrix
from harness import CPU, TARGETS, TIMEOUT, gdb_command, run, wait_until
from stepping import TO_MARK, debug, extension, marked, start_commands, stop_in
from terminal import Terminal

TRAPS = "watchpoint|PyEval|PyTraceBack"
INTERRUPTS = 4
# Arm has other registers for hardware breakpoints than for watchpoints.
TAKE_TWO_REGISTERS = {"x86_64": ("hbreak getuid", "hbreak getgid"),
                      "aarch64": ("awatch *(char *)getuid", "awatch *(char *)getgid")}[CPU]


@pytest.mark.parametrize("way", ["attach", "run", pytest.param("gdbserver", marks=pytest.mark.needs("gdbserver"))])
@pytest.mark.slowest
def test_ctrl_c_ends_a_step_or_continue(gdb, system_python, way):
    """The catchpoint declines exceptions all the time, so the signal mostly finds GDB in our code."""
    def printed(pattern, start):
        return wait_until(lambda: (terminal.text(), re.search(pattern, terminal.raw[start:].decode(), re.S))[1],
                          f"GDB prints {pattern}").string

    def send(command, until=r"\n.*\(gdb\) $"):
        start = len(terminal.raw)
        terminal.type(command)
        return printed(until, start)

    with contextlib.ExitStack() as stack:
        if way == "attach":
            target = stack.enter_context(
                system_python.start("stepped_scenes.py", "interrupted", path=extension(system_python).parent))
            start = [f"attach {target.pid}", "mixed break swallows", "continue"]
        else:
            start = [*start_commands(system_python, "stepped_scenes.py", "interrupted", remote=way == "gdbserver"),
                     "mixed break swallows", "continue"]
        start += ["mixed delete", "mixed catch OSError", "mixed break callback",
                  "python gdb.events.cont.connect(lambda event: print('resumed'))"]
        terminal = stack.enter_context(Terminal(*gdb_command(
            gdb, "-iex", "set auto-load off", "-iex", "set pagination off", "-iex", "set editing off",
            "-iex", "set style enabled off", system_python.path, *(word for each in start for word in ("-ex", each)))))
        printed(r"Python breakpoint 3.*\(gdb\) $", 0)
        for command in ("mixed next", "continue") * INTERRUPTS:
            send("up 99\n")
            send(f"{command}\n", until="resumed")
            output = send("\x03", until=r"(SIGINT|Quit).*\(gdb\) $")
            assert not re.search("Exception|error", output), output
        assert '"auto' in send("show language\n")
        assert "pending" not in send("mixed breakpoints\n")
        send("mixed delete\n")
        assert not re.search(TRAPS, send("maintenance info breakpoints\n"))
        if way == "attach":
            send("detach\n")
            target.wait_until_spinning()
        else:
            send("with confirm off -- kill\n")


# Sends the signal during a later read of the program's memory.
ARM_SIGNAL = """python
import signal
from mixedframes_gdb.target import Target
def read(*arguments, read=Target.read, count=[0]):
    count[0] += bool(gdb.convenience_variable("armed"))
    if count[0] == 20:
        count[0] = 0
        gdb.set_convenience_variable("armed", 0)
        signal.raise_signal(signal.SIGINT)
    return read(*arguments)
Target.read = read
gdb.execute("set mixed raw-names on")  # makes a new Target
end
"""


def test_ctrl_c_in_a_search_sets_no_breakpoint_and_loses_none(gdb, system_python, tmp_path):
    (script := tmp_path / "arm").write_text(ARM_SIGNAL)
    *_, interrupted, table, hit, _, handler = debug(
        gdb, system_python, "stepped_scenes.py mixed", f"source {script}", *TO_MARK,
        "mixed break callback", "set $armed = 1", "mixed break mixed", "mixed breakpoints", "continue", "mixed off",
        "python print(signal.getsignal(signal.SIGINT))")
    assert "Quit" in interrupted and [row.split()[4] for row in table.split("\n")[1:-1]] == ["callback"]
    assert stop_in(hit) == marked("callback", "callback begins") and "default_int_handler" in handler


@pytest.mark.slowest
def test_step_and_breakpoints_follow_a_child(gdb, system_python):
    *_, stepped, hit = debug(gdb, system_python, "stepped_scenes.py forks", "set follow-fork-mode child",
                             "mixed break forks", "mixed break callback", "continue", "mixed next", "continue")
    assert stop_in(stepped) == marked("forks", "has forked") and stop_in(hit) == marked("callback", "callback begins")


@pytest.mark.slowest
def test_parent_survives_when_gdb_follows_a_spawned_program(gdb, system_python, tmp_path):
    *_, stepped = debug(gdb, system_python, f"stepped_scenes.py spawns {tmp_path}/survived", *TO_MARK, *TO_MARK,
                        "set follow-fork-mode child", "mixed break spawns", "mixed next", "mixed next")
    assert "the step is over" in stepped
    wait_until((tmp_path / "survived").exists, "the parent has gone on")


@pytest.mark.slowest
def test_another_program_gets_no_trap(gdb, system_python):
    *_, added, _, ran, _, stepped, hit = debug(
        gdb, system_python, "stepped_scenes.py mixed", "mixed break mixed", "mixed break callback", "continue",
        "add-inferior -exec /bin/true", "inferior 2", "run", "inferior 1", "mixed next", "continue")
    assert "pending again" in added and "exited normally" in ran
    assert stop_in(stepped) == marked("mixed", "calls apply") and stop_in(hit) == marked("callback", "callback begins")


def test_users_commands_displays_and_settings(gdb, system_python, tmp_path):
    (script := tmp_path / "log").write_text("break twice\ncommands\nsilent\necho logged\\n\ncontinue\nend\n")
    *_, logged, language, _, _, _, counted, _, _, hidden, following, _, _, _, crowded = debug(
        gdb, system_python, "stepped_scenes.py mixed", "mixed break mixed", "continue", f"source {script}",
        "display 6 * 7", "set language rust", "mixed next", "show language", "set language auto", "mixed delete",
        "mixed step", "mixed next 2", "mixed break callback", "set mixed hide callback", "continue", "mixed next",
        *TAKE_TWO_REGISTERS, "awatch *(char *)&Py_Version", "mixed breakpoints")
    assert "logged" in logged and stop_in(logged) == marked("mixed", "calls apply") and "= 42" in logged
    assert "watchpoint" not in logged and '"rust"' in language and "// calls back" in counted
    assert stop_in(hidden) == marked("callback", "callback begins") and "watchpoint" not in hidden
    assert stop_in(following) == marked("callback", "callback ends")
    assert "breakpoint 2 is not watched" in crowded


@pytest.mark.slowest
def test_mi_is_told_where_the_program_has_stopped(gdb, system_python):
    commands = *start_commands(system_python, "stepped_scenes.py", "mixed"), "mixed break mixed", "continue"
    output = subprocess.run(gdb_command(gdb, "-i=mi", system_python.path), stdout=subprocess.PIPE, encoding="utf-8",
                            input="\n".join([*commands, "mixed next", "-gdb-exit\n"]), timeout=TIMEOUT).stdout
    stops = re.findall(r"^\*stopped.*", output, re.M)
    assert len(stops) == 3 and all('thread-id="1"' in stop and "frame=" in stop for stop in stops), output


@pytest.mark.slowest
def test_pending_breakpoint_without_watchpoints_is_refused(gdb, system_python):
    *_, started, ended = debug(gdb, system_python, "stepped_scenes.py mixed", "mixed break mixed",
                               "set can-use-hw-watchpoints 0", "continue", "continue")
    assert "need hardware watchpoints" in started and "exited normally" in ended


@pytest.mark.needs("root", "runsc")
@pytest.mark.parametrize("gdb", ["gdb-system"], indirect=True)
def test_gvisor_is_refused_though_it_accepts_watchpoints(gdb, system_python, tmp_path):
    command = gdb_command(gdb, "-batch", "-ex", "starti", "-ex", "mixed next", "--args", system_python.path,
                          TARGETS / "stepped_scenes.py")
    result = run(matrix.RUNSC, f"--root={tmp_path}", "--network=none", "--ignore-cgroups", "do", "sh", "-c",
                 '"$@" 2>&1 | cat', "sh", *command, input="")
    assert "need hardware watchpoints" in result.stdout
