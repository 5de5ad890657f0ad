"""The plugin's state: whether the plugin is on, and a Target for each inferior."""

import ctypes
from typing import Any, Callable, Dict, List, Optional, Set, Tuple

import gdb

from . import cpu, interrupts, library
from .facts import sections_outside_libraries
from .interrupts import uninterrupted
from .runner import Runner
from .target import Target
from .view import View


def other_architecture() -> Optional[str]:
    """The selected inferior's, unless the library can read that."""
    name = gdb.selected_inferior().architecture().name()
    return None if name.startswith(cpu.ARCHITECTURE) else name


class Session:
    def __init__(self, functions: ctypes.PyDLL) -> None:
        self.functions = functions
        self.is_on = True
        self.switch_listeners: List[Callable[[], None]] = []  # each puts its part into GDB, or takes it out
        self.runner = Runner()
        self.view = View(functions, library.READABLE_NAMES, "")
        self.logs = False
        self.resumptions = 0  # grows whenever GDB's frames may have become other frames
        self.targets: Dict[Tuple[int, int], Target] = {}
        self.complaints: Set[str] = set()
        self.sections: Dict[Tuple[int, int], List[range]] = {}  # by the same key as the targets
        events: Any = gdb.events
        events.cont.connect(self.on_resumption)
        for change in (events.stop, events.memory_changed, events.register_changed, events.new_objfile,
                       events.inferior_call):
            change.connect(self.on_change)
        events.new_objfile.connect(self.on_new_file)
        events.exited.connect(self.on_end)
        events.clear_objfiles.connect(self.on_end)
        self.follow_switch(lambda: interrupts.switch(self.is_on))

    @uninterrupted
    def on_resumption(self, event: Any) -> None:
        self.resumptions += 1
        for target in self.targets.values():
            target.true_lines.clear()
        self.on_change(event)

    @uninterrupted
    def on_change(self, event: Any) -> None:
        for target in self.targets.values():
            target.outdate()

    @uninterrupted
    def on_new_file(self, event: Any) -> None:
        self.sections.clear()

    @uninterrupted
    def on_end(self, event: Any) -> None:
        """Called when an inferior exits, but also after exec, and when a core is replaced."""
        self.forget_targets()

    def forget_targets(self) -> None:
        self.resumptions += 1
        self.sections.clear()
        while self.targets:
            self.targets.popitem()[1].close()

    def follow_switch(self, listener: Callable[[], None]) -> None:
        """Calls `listener` now, and whenever the plugin is turned on or off."""
        listener()
        self.switch_listeners.append(listener)

    def switch(self, is_on: bool) -> None:
        if is_on != self.is_on:
            self.is_on = is_on
            for listener in self.switch_listeners:
                listener()
        self.redo_frames()

    def change_view(self, flags: int, hidden: str) -> None:
        old, self.view = self.view, View(self.functions, flags, hidden)
        old.close()
        if (old.flags ^ flags) & library.READABLE_NAMES:
            self.forget_targets()

    def gdb_has_file_at(self, pc: int) -> bool:
        if gdb.solib_name(pc):
            return True
        inferior = gdb.selected_inferior()
        key = (inferior.num, inferior.pid)
        if key not in self.sections:
            self.sections[key] = sections_outside_libraries()
        return any(pc in section for section in self.sections[key])

    def target(self) -> Optional[Target]:
        """The selected inferior's target; None if the plugin is off, or the inferior has no process of our CPU."""
        inferior = gdb.selected_inferior()
        key = (inferior.num, inferior.pid)
        if not self.is_on or not inferior.pid:
            return None
        if key not in self.targets or not self.targets[key].handle:
            if other_architecture():
                return None
            self.targets[key] = Target(self.functions, inferior, self.view.flags & library.READABLE_NAMES, self.logs)
        return self.targets[key]

    def python_target(self) -> Optional[Target]:
        """As runtime_target(), but None too if no runtime is a Python."""
        target = self.runtime_target()
        return target if target and target.ran_python() else None

    def runtime_target(self) -> Optional[Target]:
        """As target(), but None too if the inferior has no runtime. An error is printed, never raised."""
        try:
            target = self.target()
            return target if target and target.has_runtime() else None
        except Exception as error:
            self.complain(error)
            return None

    def complain(self, error: Exception) -> None:
        text = f"mixedframes: showing GDB's own frames, because of {type(error).__name__}: {error}\n"
        if text not in self.complaints:
            self.complaints.add(text)
            gdb.write(text, gdb.STDERR)

    def redo_frames(self) -> None:
        """Has GDB unwind again. Its cached frames would otherwise outlast turning the plugin on or off."""
        self.resumptions += 1
        gdb.invalidate_cached_frames()
