"""The plugin's one internal command, for work that has to be done inside a command of GDB's.

Under GDB's `python` command instead, Ctrl-C or leaving the pager would print a traceback.
"""

from typing import Callable, Dict, List

import gdb

from .facts import ask

NAME = "maintenance mixedframes-run"
ERRAND = "errand"


class Runner(gdb.Command):
    """Run an action of the plugin mixedframes, such as one of its hooks on GDB's commands."""

    def __init__(self) -> None:
        super().__init__(NAME, gdb.COMMAND_MAINTENANCE, gdb.COMPLETE_NONE)
        self.actions: Dict[str, Callable[[], None]] = {}

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument not in self.actions:
            raise gdb.GdbError(f'mixedframes has no action "{argument}".')
        self.actions[argument]()

    def run_quietly_in_c(self, action: Callable[[], None]) -> None:
        """With C as GDB's language, and with nothing printed."""
        errors: List[Exception] = []

        def errand() -> None:
            try:
                action()
            except Exception as error:  # GDB would reword it
                errors.append(error)
        self.actions[ERRAND] = errand
        try:
            ask(f"with language c -- {NAME} {ERRAND}")
        finally:
            del self.actions[ERRAND]
        if errors:
            raise errors[0]
