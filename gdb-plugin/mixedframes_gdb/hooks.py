"""Hooks on GDB's commands. They are the one way to add to a command and keep it: a replaced command is gone for good.

A hook is not told the command's arguments, and cannot silence it. A command has one hook of each kind, so the user's
own always wins. GDB cannot delete a hook either, so `mixed off` leaves ours empty.
"""

from functools import partial
from typing import Any, Callable, Dict, List, Optional, Set

import gdb

from . import runner
from .facts import ask
from .interrupts import uninterrupted
from .session import Session


def definition(name: str) -> Optional[List[str]]:
    """The lines of a command that was made with "define", or None if there is no such command."""
    try:
        text = ask(f"show user {name}")
    except gdb.error:
        return None
    return [line.strip() for line in text.split("\n")[1:] if line.strip()] if text else None


def is_users_command(name: str) -> bool:
    return definition(name) is not None


class Hooks:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.commands: Dict[str, str] = {}  # by the hook's name
        self.emptied: Set[str] = set()
        # Waiting for a program lets ~/.gdbinit define its hooks first, without GDB asking whether to redefine ours.
        self.is_waiting = not gdb.objfiles()
        events: Any = gdb.events
        events.new_objfile.connect(self.on_new_file)
        session.switch_listeners.append(self.update_all)

    def run(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception as error:  # it would cancel the hooked command
            self.session.complain(error)

    @uninterrupted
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
        self.session.runner.actions[name] = partial(self.run, action)
        self.commands[name] = command
        self.update(name)

    def update_all(self) -> None:
        for name in self.commands:
            self.update(name)

    def update(self, name: str) -> None:
        if self.is_waiting:
            return
        body = f"{runner.NAME} {name}"
        present = definition(name)
        if not self.session.is_on:
            if present == [body]:
                gdb.execute(f"define {name}\nend")
                self.emptied.add(name)
        elif (present is None or not present and name in self.emptied) and not is_users_command(self.commands[name]):
            gdb.execute(f"define {name}\n{body}\nend")
