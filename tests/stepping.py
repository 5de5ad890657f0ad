"""Sessions of GDB that stop on Python's lines, and what sys.settrace says that they should show."""

import collections
import json
import re
import shlex

from harness import TARGETS, build, run, run_gdb

PYTHON_STOP = re.compile(r"^#[\d.]+ +\[py\] (?:\S*\.)?([^\s.]+) \(.*\) at .*:(\d+)$", re.M)
NATIVE_STOP = re.compile(r"^(\d+)\t.*// (.*)$", re.M)
# The targets call getppid where GDB is to take over.
TO_MARK = "tbreak getppid", "continue"
# Saves a second on conda-forge's interpreters, where no extension is stepped into.
WITHOUT_DWARF = ["--readnever"]
Event = collections.namedtuple("Event", "kind frame caller function line")


def extension(python):
    return build("stepped.so", "stepped.c", "-g", "-O0", "-shared", "-fPIC", f"-I{python.include}")


def start_commands(python, script, *arguments, env=None, remote=False):
    """After these, "continue" starts the program. None of it has run yet."""
    env = {"PYTHONPATH": f"{extension(python).parent}:{TARGETS}", "PYTHON_JIT": "0", "PYTHON_TLBC": "0", **(env or {})}
    words = shlex.join(map(str, ["-S", TARGETS / script, *arguments]))
    settings = ["set breakpoint pending on", "set print thread-events off", "set width unlimited"]
    if remote:
        server = shlex.join(["env", *map("=".join, env.items()), "gdbserver", "-", str(python.path)])
        return [*settings, "set sysroot /", f"target remote | {server} {words}"]
    return [*settings, *(f"set environment {name}={value}" for name, value in env.items()), f"starti {words}"]


def debug(gdb, python, program, *commands, flags=(), **options):
    """What each command printed. `program` is a target's name and its arguments."""
    start = start_commands(python, *program.split(), **options)
    return run_gdb(gdb, [*flags, "-iex", "set auto-load off", "-iex", "set debug-file-directory", python.path], *start,
                   *commands)[len(start):]


def stop_in(text):
    """The function and line of the one stop that a command has printed; for C, the line's comment."""
    stops = [(function, int(line)) for function, line in PYTHON_STOP.findall(text)]
    (stop,) = stops or [comment for _, comment in NATIVE_STOP.findall(text)] or [text]
    return stop


def marked(function, comment, script="stepped_scenes.py"):
    lines = (TARGETS / script).read_text().split("\n")
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"# {comment}")]
    return function, number


def traced_events(python):
    """A line that a frame repeats is left out, since a step passes over a loop within a line. So is a yield."""
    events = [Event(*event) for event in json.loads(run(python.path, TARGETS / "shapes.py", "trace").stdout)]
    ends = {event.frame: index for index, event in enumerate(events) if event.kind == "return"}
    lines = {}
    for index, event in enumerate(events):
        if event.kind == "line" and lines.get(event.frame) != event.line or ends[event.frame] == index:
            lines[event.frame] = event.line
            yield event


def traced_stops(events, commands):
    """Where each of "step" and "next" leads, from the first line on, until the outermost frame ends."""
    at = 0
    for command in commands:
        frame = events[at].frame
        for at in range(at + 1, len(events)):
            event = events[at]
            if event.kind == "line" and (command == "step" or event.frame == frame):
                yield command, (event.function, event.line)
                break
            if event.kind == "return" and event.frame == frame:
                frame = event.caller
        else:
            return
