"""The commands of CPython's python-gdb.py, for those who know them. That script replaces ours when it is loaded."""

import gdb

from .command import Command, print_line
from .commands import LISTED_LINES
from .cursor import Cursor, position
from .display import title
from .facts import ask
from .messages import tell
from .source import read_source
from .text import escape


class Backtrace(Command):
    """Print the Python frames of the selected thread, innermost first, with their source lines."""

    def run(self, argument: str) -> None:
        if argument:
            raise gdb.GdbError("Usage: py-bt")
        target = self.target()
        extras = [line.extra for line in self.cursor.lines(target) if line.extra]
        files = {extra.file for extra in extras if extra.file is not None}
        if not files:
            raise gdb.GdbError("The selected thread has no Python frame.")
        sources = {file: read_source(target, file) for file in files}
        gdb.write("Traceback (most recent call first):\n")
        for extra in extras:
            if not extra.file:
                gdb.write(f"  {title(extra)}\n")
                continue
            number = f"{'~' * extra.is_approximate}{extra.line or '?'}"
            gdb.write(f'  File "{escape(extra.file)}", line {number}, in {extra.function}\n')
            lines = sources[extra.file].lines or []
            if 0 < extra.line <= len(lines):
                gdb.write(f"    {lines[extra.line - 1].strip()}\n")
        for complaint in sorted(source.complaint for source in sources.values() if source.lines and source.complaint):
            tell(complaint)


class ListSource(Command):
    """List the source of the selected Python frame, as "mixed list" does.
Usage: py-list [FIRST[,LAST]]"""

    def run(self, argument: str) -> None:
        self.dont_repeat()
        span = f"{argument},{int(argument) + LISTED_LINES - 1}" if argument.isdecimal() else argument
        gdb.execute(f"mixed list {span}")


class Locals(Command):
    """Print the variables of the selected Python frame, as "mixed locals" does."""

    def run(self, argument: str) -> None:
        gdb.execute(f"mixed locals {argument}")


class Print(Command):
    """Print a Python variable, as "mixed print" does.
Usage: py-print NAME"""

    def run(self, argument: str) -> None:
        gdb.execute(f"mixed print {argument}")


class Up(Command):
    """Select and print the next older Python frame, passing over native frames."""
    goes_up = True

    def run(self, argument: str) -> None:
        if argument:
            raise gdb.GdbError(f"Usage: {self.name}")
        target = self.target()
        here = self.cursor.position()
        lines = [line for line in self.cursor.lines(target) if line.extra and line.extra.file is not None]
        beyond = ([line for line in lines if position(line) > here] if self.goes_up else
                  [line for line in reversed(lines) if position(line) < here])
        if not beyond:
            raise gdb.GdbError(f"There is no {'older' if self.goes_up else 'newer'} Python frame.")
        self.cursor.select(beyond[0])
        print_line(target, beyond[0])


class Down(Up):
    """Select and print the next newer Python frame, passing over native frames."""
    goes_up = False


def install(cursor: Cursor) -> None:
    defined = ask("complete py-").split()
    for name, command in (("py-bt", Backtrace), ("py-list", ListSource), ("py-locals", Locals), ("py-print", Print),
                          ("py-up", Up), ("py-down", Down)):
        if name not in defined:
            command(name, cursor)
