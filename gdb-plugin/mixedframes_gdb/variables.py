"""`mixed locals` and `mixed print`."""

from typing import Optional, Tuple

import gdb

from .c_expressions import find_root
from .command import Command
from .cursor import has_stack, position
from .messages import tell
from .stack import Extra
from .target import Target

NO_VALUES = "The values of this interpreter's frames cannot be read."


class Locals(Command):
    """Print the arguments and locals of the selected Python frame, or else of the nearest older Python frame."""

    def run(self, argument: str) -> None:
        if argument:
            raise gdb.GdbError("Usage: mixed locals")
        target = self.target()
        extra = self.cursor.python_line(target).extra
        if not extra or not extra.python_frame:
            raise gdb.GdbError(NO_VALUES)
        gdb.write("".join(f"{name} = {value}\n" for name, value, _ in target.variables(extra)) or "No variables.\n")


class Print(Command):
    """Print a Python object, without running any of the program's code.
Usage: mixed print EXPRESSION

EXPRESSION begins with a Python name, or with a C expression that gives a pointer to
an object or its address.  Attributes and constant subscripts may follow:

    mixed print config.hosts[-1]['port']
    mixed print self->rows[0].name

A Python name is a local, global or builtin of the selected Python frame, or else of
the nearest older one.  What "mixed locals" lists hides a C variable of the same name,
which "(NAME)" or "NAME->member" still reaches.
Calls, assignments, properties and other descriptors are refused."""

    def python_frame(self, target: Target) -> Tuple[Optional[Extra], bool]:
        """The frame whose names count, and whether it is the selected one."""
        try:
            line = self.cursor.python_line(target)
        except gdb.GdbError:
            return None, False
        if line.extra and not line.extra.python_frame:
            raise gdb.GdbError(NO_VALUES)
        return line.extra, position(line) == self.cursor.position()

    def note_hidden_object(self, target: Target, frame: Extra, name: str) -> None:
        try:
            native = target.value(find_root(self.session, target, name).address)
        except (gdb.error, gdb.GdbError):
            return
        if native != target.evaluate(frame, name):
            tell(f'this is the Python frame\'s "{name}"; "({name})" is the native one.')

    def evaluate(self, target: Target, expression: str) -> str:
        """On a native frame, C's names come after the Python frame's variables, and before globals and builtins."""
        frame, is_selected = self.python_frame(target)
        encoded = expression.encode()
        name = encoded[:self.session.functions.mf_host_find_path(encoded, 1)].decode()
        is_pythons = frame and (is_selected or any(variable.name == name for variable in target.variables(frame)))
        if frame and is_pythons and not is_selected:
            self.note_hidden_object(target, frame, name)
        text = target.evaluate(frame, expression) if frame and is_pythons else None
        if text is not None:
            return text
        try:
            root = find_root(self.session, target, expression)
        except gdb.error as error:
            text = target.evaluate(frame, expression) if frame and not is_pythons else None
            if text is not None:
                return text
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
