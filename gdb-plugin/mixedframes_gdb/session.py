"""The plugin's state: whether it is on, and a target for each inferior."""

import ctypes
from typing import Any, Dict, Optional, Set, Tuple

import gdb

from . import cpu
from .target import Target


class Session:
    def __init__(self, functions: ctypes.PyDLL) -> None:
        self.functions = functions
        self.is_on = True
        self.shows_all_frames = False
        self.resumptions = 0
        self.targets: Dict[Tuple[int, int], Target] = {}
        self.complaints: Set[str] = set()
        events: Any = gdb.events
        events.cont.connect(self.on_resumption)
        for change in (events.stop, events.memory_changed, events.register_changed, events.new_objfile,
                       events.inferior_call):
            change.connect(self.on_change)
        events.exited.connect(self.on_end)
        events.clear_objfiles.connect(self.on_end)

    def on_resumption(self, event: Any) -> None:
        self.resumptions += 1
        self.on_change(event)

    def on_change(self, event: Any) -> None:
        for target in self.targets.values():
            target.outdate()

    def on_end(self, event: Any) -> None:
        """Also after exec, and when a core is replaced."""
        self.resumptions += 1
        while self.targets:
            self.targets.popitem()[1].close()

    def target(self) -> Optional[Target]:
        """For the selected inferior; None if the plugin is off, or there is nothing that it can read."""
        inferior = gdb.selected_inferior()
        key = (inferior.num, inferior.pid)
        if not self.is_on or not inferior.pid:
            return None
        if key not in self.targets or not self.targets[key].handle:
            if not inferior.architecture().name().startswith(cpu.ARCHITECTURE):
                return None
            self.targets[key] = Target(self.functions, inferior)
        return self.targets[key]

    def python_target(self) -> Optional[Target]:
        """Never raises an error."""
        try:
            target = self.target()
            return target if target and target.runs_python() else None
        except Exception as error:
            self.complain(error)
            return None

    def complain(self, error: Exception) -> None:
        text = f"mixedframes: showing GDB's own frames, because of {type(error).__name__}: {error}\n"
        if text not in self.complaints:
            self.complaints.add(text)
            gdb.write(text, gdb.STDERR)

    def redo_frames(self) -> None:
        """GDB keeps what it has unwound, with or without us."""
        self.resumptions += 1
        gdb.invalidate_cached_frames()
