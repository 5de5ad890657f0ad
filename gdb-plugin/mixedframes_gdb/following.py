"""Which process the Python breakpoints and steps are in, as GDB follows forks and execs."""

from typing import Any, Callable, Optional, Tuple

import gdb

from . import library
from .cursor import has_stack
from .facts import AT_ENTRY, AT_SYSINFO_EHDR, Facts
from .interrupts import uninterrupted
from .messages import tell
from .target import Target
from .traps import Traps


class Following:
    def __init__(self, traps: Traps, forget_process: Callable[[], None], is_stepping: Callable[[], bool]) -> None:
        self.traps = traps
        self.forget_process = forget_process
        self.is_stepping = is_stepping
        # What the library's addresses are of. A child that GDB follows in place of its parent keeps the program space.
        self.pid = 0
        self.space: Optional[gdb.Progspace] = None
        self.layout: Tuple[int, int] = (0, 0)  # the addresses of the entry point and the vDSO
        self.has_told_of_copy = False
        events: Any = gdb.events
        events.exited.connect(self.on_exit)
        events.clear_objfiles.connect(self.on_files_gone)
        events.new_objfile.connect(self.on_new_file)

    def note_process(self, target: Optional[Target]) -> None:
        self.pid, self.space = gdb.selected_inferior().pid, gdb.current_progspace()
        self.layout = (target.host.entry_point, target.host.vdso) if target else (0, 0)

    def is_another_selected(self) -> bool:
        return gdb.selected_inferior().pid != self.pid

    def is_in_our_process(self) -> bool:
        """A child of vfork shares the program space. If a watchpoint went there, GDB would leave it in the parent."""
        return gdb.current_progspace() == self.space and (
            not self.is_another_selected() or all(inferior.pid != self.pid for inferior in gdb.inferiors()))

    def lose_program(self, has_another: bool = False) -> None:
        if has_another and self.is_stepping() and self.pid:
            tell("the step is over, since GDB no longer has the program that it began in.")
        self.forget_process()
        self.pid = 0

    @uninterrupted
    def on_exit(self, event: Any) -> None:
        """Also called for a parent or child that GDB detaches from."""
        if event.inferior.progspace == self.space:
            self.lose_program(any(other.pid for other in gdb.inferiors() if other != event.inferior))

    @uninterrupted
    def on_files_gone(self, event: Any) -> None:
        """After an exec, a trap at an old address would damage the new program."""
        if event.progspace != self.space:
            self.keep_out_of_other_program()
        elif not has_stack():  # or else the user has only changed GDB's symbols
            self.lose_program(gdb.selected_inferior().pid != 0)

    @uninterrupted
    def on_new_file(self, event: Any) -> None:
        if event.new_objfile.progspace != self.space:
            self.keep_out_of_other_program()

    def keep_out_of_other_program(self) -> None:
        """When another inferior loads a file, GDB puts our breakpoints at the same addresses there."""
        if all(wish.kind == library.TRAP_SYMBOL for wish in self.traps.active):
            return
        inferior = gdb.selected_inferior()
        vector = Facts(inferior).auxiliary_vector() if inferior.pid else {}
        if (vector.get(AT_ENTRY), vector.get(AT_SYSINFO_EHDR)) != self.layout:
            self.lose_program()
            tell(f"inferior {inferior.num} has another program, so any Python step has ended, and Python breakpoints "
                 "are pending again.")
        elif not gdb.parameter("detach-on-fork") and not has_stack() and not self.has_told_of_copy:
            self.has_told_of_copy = True
            tell(f"Python breakpoints and steps stay in process {self.pid}, until another one is selected at a stop.")
