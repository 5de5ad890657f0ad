"""What GDB's `frame`, `info locals` and `info args` add for a selected Python frame, and hints for other commands."""

from functools import partial
from typing import Any, Optional, Set

import gdb

from .command import print_line
from .cursor import Cursor, has_stack
from .hooks import Hooks
from .messages import tell
from .variables import NO_VALUES

HINTS = {
    "info frame": '"info frame" describes the native frame; "mixed frame" prints the Python frame.',
    "break": '"break" takes native locations; "mixed break" takes Python lines and functions.',
    "print": '"print" takes native expressions; "mixed print" takes the names of the Python frame.',
    **{command: f'"{command}" acts on native code; "mixed {command}" acts on the Python frame.'
       for command in ("next", "step", "finish")},
}


def after_frame(cursor: Cursor) -> None:
    if has_stack() and (target := cursor.session.runtime_target()):
        cursor.adopt_selected_frame()
        line = cursor.selected_line(target)
        if line and (line.look.language or line.extra and line.extra.file is not None):
            print_line(target, line)


def print_variables(cursor: Cursor, arguments: bool) -> None:
    selected = cursor.selected_python()
    if not selected:
        return
    if selected.extra.python_frame:
        gdb.write("".join(f"{variable.name} = {variable.value}\n"
                          for variable in selected.target.variables(selected.extra, arguments_only=arguments)
                          if variable.is_argument == arguments) or f"No {'arguments' if arguments else 'locals'}.\n")
    else:
        gdb.write(NO_VALUES + "\n")
    gdb.write(f"\nNative frame #{selected.line.frame.level()}:\n")  # heads what GDB's command prints next


class Hints:
    """Each is given once, just before a prompt. Scripts, MI and DAP have no such prompt, and so get none."""

    def __init__(self, cursor: Cursor, hooks: Hooks) -> None:
        self.cursor = cursor
        self.hooks = hooks
        self.has_hooks = False
        self.given: Set[str] = set()
        self.due: Optional[str] = None

    def before(self, command: str) -> None:
        if command in self.given or self.cursor.commands_running or not has_stack():
            return
        # Who stopped on a line of native source is stepping that, and should not wait for a walk at every step.
        is_in_source = self.cursor.chosen[0] != self.cursor.context() and gdb.selected_frame().find_sal().symtab
        if not is_in_source and self.cursor.selected_python():
            self.due = command

    def after_print(self) -> None:
        """GDB gets here only if `print` succeeded, and then the user needs no help."""
        if self.due == "print":
            self.due = None

    def on_prompt(self) -> None:
        if not self.has_hooks:
            self.has_hooks = True
            for command in HINTS:
                self.hooks.before(command, partial(self.before, command))
            self.hooks.after("print", self.after_print)
        if self.due and self.cursor.session.is_on:
            self.given.add(self.due)
            tell(HINTS[self.due])
        self.due = None


def install(cursor: Cursor, hooks: Hooks) -> None:
    hooks.after("frame", partial(after_frame, cursor))
    hooks.before("info locals", partial(print_variables, cursor, arguments=False))
    hooks.before("info args", partial(print_variables, cursor, arguments=True))
    events: Any = gdb.events
    events.before_prompt.connect(Hints(cursor, hooks).on_prompt)
