"""`mixed locals` and `mixed print`."""

from typing import List, Optional, Tuple

import gdb

from .c_expressions import find_root
from .command import Command
from .cursor import has_stack, position
from .target import Extra, Target, Variable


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


class Print(Command):
    """Print a Python object, without running any of the program's code.
Usage: mixed print EXPRESSION

EXPRESSION begins with a Python name, or with a C expression that gives a pointer to
an object or its address.  Attributes and constant subscripts may follow:

    mixed print config.hosts[-1]['port']
    mixed print self->rows[0].name

A Python name is a local, global or builtin of the selected Python frame, or else of
the nearest older one.  If both languages have a name, that of the selected frame wins.
Calls, assignments, properties and other descriptors are refused."""

    def python_frame(self, target: Target) -> Tuple[Optional[Extra], bool]:
        """The frame whose names count, and whether it is the selected one."""
        try:
            line = self.cursor.python_line(target)
        except gdb.GdbError:
            return None, False
        if line.extra and not line.extra.python_frame:
            raise gdb.GdbError("The values of this interpreter's frames cannot be read.")
        return line.extra, position(line) == self.cursor.position()

    def evaluate(self, target: Target, expression: str) -> str:
        frame, is_selected = self.python_frame(target)
        text = target.evaluate(frame, expression) if frame and is_selected else None
        if text is not None:
            return text
        try:
            root = find_root(self.session, target, expression)
        except gdb.error as error:
            text = target.evaluate(frame, expression) if frame and not is_selected else None
            if text is not None:
                return text
            encoded = expression.encode()
            name = encoded[:self.session.functions.mf_host_find_path(encoded, 1)].decode()
            in_python = f'No variable "{name}" in this Python frame.  In C: ' if frame and name.isidentifier() else ""
            raise gdb.GdbError(f"{in_python}{error}") from None
        return target.follow(root.address, expression, root.length)

    def run(self, argument: str) -> None:
        target = self.target()
        if not argument:
            raise gdb.GdbError("Usage: mixed print EXPRESSION")
        if not has_stack():
            raise gdb.GdbError("The selected thread is running.")
        gdb.write(f"{argument} = {self.evaluate(target, argument)}\n")
