"""What the plugin's commands share. A command's help in GDB is the docstring of its class."""

import gdb

from . import cpu, values
from .cursor import Cursor, Line, has_stack, position
from .display import describe, describe_call
from .messages import tell
from .session import other_architecture
from .source import read_source
from .target import Failure, Target
from .text import escape


def print_line(target: Target, line: Line) -> None:
    extra = line.extra
    level, ordinal = position(line)
    number = f"{level}.{ordinal}" if ordinal else str(level)
    if line.look.language:
        gdb.write(f"#{number:2} {describe_call(line.look)}\n")
        return
    if not extra:
        gdb.execute(f"frame level {level}")
        return
    hides_values = gdb.parameter("print frame-arguments") in ("none", "presence")
    arguments = ", ".join(f"{variable.name}={'...' if hides_values else values.shorten(variable.value)}"
                          for variable in target.variables(extra, arguments_only=True))
    gdb.write(f"#{number:2} {describe(extra, arguments)}\n")
    if extra.file is not None and extra.line:
        lines, complaint = read_source(target, extra.file)
        text = lines[extra.line - 1] if lines and extra.line <= len(lines) else f"in {escape(extra.file)}"
        gdb.write(f"{extra.line}\t{text}\n")
        if complaint:
            tell(complaint)


class Command(gdb.Command):
    def __init__(self, name: str, cursor: Cursor) -> None:
        super().__init__(name, gdb.COMMAND_STACK, gdb.COMPLETE_NONE, name == "mixed")
        self.name = name
        self.cursor = cursor
        self.session = cursor.session

    def target(self) -> Target:
        target = self.session.python_target()
        if target:
            return target
        if not self.session.is_on:
            raise gdb.GdbError('mixedframes is off; "mixed on" turns it on.')
        if gdb.selected_inferior().pid and (other := other_architecture()):
            raise gdb.GdbError(f"This program is for {other}, and this mixedframes reads only {cpu.ARCHITECTURE}.")
        raise gdb.GdbError("No Python is running that mixedframes can read.")

    def stopped_target(self) -> Target:
        """The selected inferior's target, whether it runs Python or not. The selected thread must be stopped."""
        target = self.session.target() or self.target()
        if not has_stack():
            raise gdb.GdbError("The selected thread is running.")
        return target

    def run(self, argument: str) -> None:
        raise gdb.GdbError(f'Undefined mixed command: "{argument}".  Try "help mixed".')

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.cursor.commands_running += 1
        try:
            self.run(argument.strip())
        except (gdb.error, Failure) as error:
            raise gdb.GdbError(str(error)) from None
        finally:
            self.cursor.commands_running -= 1
