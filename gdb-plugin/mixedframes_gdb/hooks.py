"""Hooks on GDB's commands. They are the one way to add to a command and keep it: a replaced command is gone for good.

A hook is not told the command's arguments, and cannot silence it. A command has one hook of each kind, so the user's
own always wins. GDB cannot delete a hook either, so `mixed off` leaves ours empty.
"""

from typing import Any, Callable, Dict, List, Optional, Set

import gdb

from .facts import ask
from .session import Session

RUNNER = "maintenance mixedframes-hook"


def definition(name: str) -> Optional[List[str]]:
    """The lines of a command that was made with "define", or None if there is no such command."""
    try:
        text = ask(f"show user {name}")
    except gdb.error:
        return None
    return [line.strip() for line in text.split("\n")[1:] if line.strip()] if text else None


def is_users_command(name: str) -> bool:
    return definition(name) is not None


class Hooks(gdb.Command):
    """Run one of the hooks that the plugin mixedframes puts on GDB's commands."""

    def __init__(self, session: Session) -> None:
        # Under GDB's `python` command, Ctrl-C or leaving the pager would print a traceback.
        super().__init__(RUNNER, gdb.COMMAND_MAINTENANCE, gdb.COMPLETE_NONE)
        self.session = session
        self.actions: Dict[str, Callable[[], None]] = {}  # by the hook's name
        self.commands: Dict[str, str] = {}  # by the hook's name
        self.emptied: Set[str] = set()
        # Waiting for a program lets ~/.gdbinit define its hooks first, without GDB asking whether to redefine ours.
        self.is_waiting = not gdb.objfiles()
        events: Any = gdb.events
        events.new_objfile.connect(self.on_new_file)
        session.switch_listeners.append(self.update_all)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument not in self.actions:
            raise gdb.GdbError(f'mixedframes has no hook "{argument}".')
        try:
            self.actions[argument]()
        except Exception as error:  # it would cancel the hooked command
            self.session.complain(error)

    def on_new_file(self, event: Any) -> None:
        if self.is_waiting:
            self.is_waiting = False
            self.update_all()

    def before(self, command: str, action: Callable[[], None]) -> None:
        self.add("hook", command, action)

    def after(self, command: str, action: Callable[[], None]) -> None:
        self.add("hookpost", command, action)

    def add(self, kind: str, command: str, action: Callable[[], None]) -> None:
        *prefix, word = command.split()
        name = " ".join([*prefix, f"{kind}-{word}"])
        self.actions[name] = action
        self.commands[name] = command
        self.update(name)

    def update_all(self) -> None:
        for name in self.commands:
            self.update(name)

    def update(self, name: str) -> None:
        if self.is_waiting:
            return
        body = f"{RUNNER} {name}"
        present = definition(name)
        if not self.session.is_on:
            if present == [body]:
                gdb.execute(f"define {name}\nend")
                self.emptied.add(name)
        elif (present is None or not present and name in self.emptied) and not is_users_command(self.commands[name]):
            gdb.execute(f"define {name}\n{body}\nend")
