"""`up`, `down`, and the commands under `mixed`."""

import re

import gdb

from . import settings, threads
from .command import Command, print_line
from .cursor import Cursor, has_stack, position
from .hooks import is_users_command
from .messages import tell
from .source import read_source
from .variables import Locals, Print

LISTED_LINES = 10


class Move(Command):
    direction = 0
    at_the_end = ""

    def move_over_lines(self, argument: str) -> bool:
        """False if there is no mixed backtrace to move in, so that GDB's frames must be used."""
        target = self.session.runtime_target()
        if not target or not has_stack():
            return False
        count = int(gdb.parse_and_eval(argument)) if argument else 1
        try:
            line = self.cursor.moved(target, count * self.direction)
            if line:
                self.cursor.select(line)
        except Exception as error:
            self.session.complain(error)
            return False
        if not line:
            raise gdb.GdbError(self.at_the_end)
        print_line(target, line)
        return True

    def run(self, argument: str) -> None:
        # We have replaced GDB's "up" and "down", so only their "-silently" forms are left to call.
        if not self.move_over_lines(argument):
            start = gdb.selected_frame() if has_stack() else None
            gdb.execute(f"{self.name}-silently {argument}")
            level = gdb.selected_frame().level()
            if start:
                start.select()  # GDB tells IDEs of the new frame only if "frame" itself changes the selection
            gdb.execute(f"frame level {level}")


class Up(Move):
    """Select and print the frame that called the selected frame, among the frames that "backtrace" shows.
An argument says how many frames up to go."""
    direction = 1
    at_the_end = "Initial frame selected; you can't go up."


class Down(Move):
    """Select and print the frame called by the selected frame, among the frames that "backtrace" shows.
An argument says how many frames down to go."""
    direction = -1
    at_the_end = "Bottom (innermost) frame selected; you can't go down."


class Mixed(Command):
    """Show Python frames among the native frames.

In a CPython or PyPy process, "backtrace" has a line "[py] function (args) at file:line"
for each Python frame, and leaves out the interpreter's plumbing.  A line marked ~
may lag.  "up" and "down" walk the same frames.  "backtrace" and "finish" also pass
through the code that a JIT has generated.  A JVM's frames are marked "[java]".

With a Python frame selected, "list" and the TUI show its source, and "frame",
"info locals" and "info args" show it beside the native frame that runs it.
"frame level N" selects the native frame alone.  "py-bt", "py-list", "py-locals",
"py-print", "py-up" and "py-down" are there too, unless something else defines them.

"set mixed all-frames on" shows the plumbing too, "set mixed raw-names on" shows
symbols as they are, and "set mixed hide REGEX" leaves out more.
"backtrace -no-filters" shows GDB's own frames alone."""

    def run(self, argument: str) -> None:
        if argument:
            super().run(argument)
        gdb.execute("help mixed")


class Frame(Command):
    """Select and print a Python frame.
Usage: mixed frame [LEVEL[.N]]
The default is the selected frame, or else the nearest older Python frame.
Python or Java frames that share a level in "backtrace" are LEVEL, LEVEL.1, LEVEL.2 and so on."""

    def run(self, argument: str) -> None:
        target = self.session.runtime_target() or self.target()
        match = re.fullmatch(r"(\d+)(?:\.(\d+))?", argument)
        if argument and not match:
            raise gdb.GdbError("Usage: mixed frame [LEVEL[.N]]")
        wanted = match and (int(match[1]), int(match[2] or 0))
        line = (next((line for line in self.cursor.lines(target) if position(line) == wanted), None) if wanted else
                self.cursor.python_line(target))
        if not line:
            raise gdb.GdbError(f'"backtrace" shows no frame {argument}.')
        self.cursor.select(line)
        print_line(target, line)


class ListSource(Command):
    """List the source of the selected Python frame, or else of the nearest older Python frame.
Usage: mixed list [LINE | FIRST,LAST]
The frame's own line is marked with ">", or with "~" if it may lag."""

    def run(self, argument: str) -> None:
        self.dont_repeat()
        target = self.target()
        match = re.fullmatch(r"(?:(\d+)(?: *, *(\d+))?)?", argument)
        extra = self.cursor.python_line(target).extra
        if not match or not extra or extra.file is None:
            raise gdb.GdbError("Usage: mixed list [LINE | FIRST,LAST]")
        lines, complaint = read_source(target, extra.file)
        if lines is None:
            raise gdb.GdbError(f'mixedframes: {complaint}; "directory DIR" tells where else to look.')
        if complaint:
            tell(complaint)
        first = int(match[1] or extra.line)
        first = max(1, first if match[2] else first - LISTED_LINES // 2)
        last = int(match[2]) if match[2] else first + LISTED_LINES - 1
        for number, text in enumerate(lines[first - 1:last], first):
            prefix = " " if number != extra.line else "~" if extra.is_approximate else ">"
            gdb.write(f"{prefix}{number}\t{text}\n")


class Threads(Command):
    """List the threads with their Python names, and what each waits for.
Deadlocks come first.  The first column is GDB's number for the thread, and the second the kernel's id."""

    def run(self, argument: str) -> None:
        if argument:
            raise gdb.GdbError("Usage: mixed threads")
        for line in threads.report(self.stopped_target()):
            gdb.write(line + "\n")


class Tasks(Command):
    """List the suspended asyncio tasks and the parked greenlets, with their stacks.
Tasks with identical stacks are shown once."""

    def run(self, argument: str) -> None:
        if argument:
            raise gdb.GdbError("Usage: mixed tasks")
        for line in threads.report_tasks(self.stopped_target()):
            gdb.write(line + "\n")


class On(Command):
    """Show Python frames, and unwind through generated code.  This is the default."""
    turns_on = True

    def run(self, argument: str) -> None:
        self.session.switch(self.turns_on)


class Off(On):
    """Leave frames to GDB alone, and take the plugin's hooks and TUI window away."""
    turns_on = False


def install(cursor: Cursor) -> None:
    for name, command in (("mixed", Mixed), ("mixed frame", Frame), ("mixed list", ListSource), ("mixed on", On),
                          ("mixed off", Off), ("mixed threads", Threads), ("mixed tasks", Tasks),
                          ("mixed locals", Locals), ("mixed print", Print), ("up", Up), ("down", Down)):
        if not is_users_command(name):
            command(name, cursor)
    settings.install(cursor.session)
