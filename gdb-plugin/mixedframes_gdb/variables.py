"""`mixed locals` and `mixed print`."""

from typing import List

import gdb

from .command import Command
from .target import Variable


class Locals(Command):
    """Print the arguments and locals of the selected Python frame, or else of the nearest older Python frame."""

    def variables(self) -> List[Variable]:
        target = self.target()
        extra = self.cursor.python_line(target).extra
        if not extra or not extra.python_frame:
            raise gdb.GdbError("The values of this interpreter's frames cannot be read.")
        return target.variables(extra)

    def run(self, argument: str) -> None:
        if argument:
            raise gdb.GdbError("Usage: mixed locals")
        gdb.write("".join(f"{name} = {value}\n" for name, value, _ in self.variables()) or "No variables.\n")


class Print(Locals):
    """Print a variable of the selected Python frame, or else of the nearest older Python frame.
Usage: mixed print NAME"""

    def run(self, argument: str) -> None:
        value = next((value for name, value, _ in self.variables() if name == argument), None)
        if value is None:
            raise gdb.GdbError(f'No variable "{argument}" in this Python frame.' if argument else
                               "Usage: mixed print NAME")
        gdb.write(f"{argument} = {value}\n")
