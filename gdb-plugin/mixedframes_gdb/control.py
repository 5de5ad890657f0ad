"""The library's control of Python breakpoints and steps, kept in line with GDB's traps and events."""

import contextlib
import ctypes
import itertools
import os
from typing import Any, Iterator, List, Optional, Tuple

import gdb

from . import cpu, library
from .cursor import Cursor, has_stack
from .following import Following
from .interrupts import catches_interrupt, uninterrupted
from .messages import tell
from .registers import read_register
from .stops import Stop, announce, stop_of
from .target import Failure, Target, take_error
from .text import text_of
from .threads import describe_selected
from .traps import Traps, Wish

NO_WATCHPOINTS = "Python breakpoints and steps need hardware watchpoints, and none can be set here"


def may_watch(target: Optional[Target]) -> bool:
    return bool(gdb.parameter("can-use-hw-watchpoints")) and (
        not target or target.functions.mf_host_may_watch(target.handle, gdb.selected_thread().ptid[1]))


def require_thread_pointer() -> None:
    if read_register(gdb.newest_frame(), cpu.THREAD_POINTER) is None:
        raise gdb.GdbError(f"Python breakpoints and steps need the register ${cpu.THREAD_POINTER}, which this GDB or "
                           "its server lacks.")


class Control:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.session = cursor.session
        self.functions = self.session.functions
        self.handle = self.functions.mf_control_create()
        if not self.handle:
            raise MemoryError()
        self.traps = Traps(self.session.runner, self.on_hit)
        self.following = Following(self.traps, self.forget_process, lambda: self.is_stepping)
        self.registers = cpu.DEBUG_REGISTERS
        self.has_given_up = False  # a search for code was interrupted, and only a command starts it again
        self.announced: Tuple[object, int] = (None, 0)  # the cursor's selection, and its position in the stack
        self.stop: Optional[Stop] = None  # that a trap has asked for, until the user has been told of it
        self.is_stepping = False
        events: Any = gdb.events
        events.stop.connect(self.on_stop)
        events.new_objfile.connect(self.on_new_file)
        events.before_prompt.connect(self.on_prompt)
        self.session.switch_listeners.append(self.on_switch)

    def wishes(self) -> Iterator[Wish]:
        for index in itertools.count():
            pointer = self.functions.mf_control_trap(self.handle, index)
            if not pointer:
                return
            trap = pointer.contents
            yield Wish(trap.kind, trap.address, trap.size, trap.symbol)

    def breakpoints(self) -> Iterator[library.Breakpoint]:
        pointers = (self.functions.mf_control_breakpoint(self.handle, index) for index in itertools.count())
        return (pointer.contents for pointer in itertools.takewhile(bool, pointers))

    def tell_notices(self) -> None:
        while text := self.functions.mf_control_next_notice(self.handle):
            tell(f"{text_of(text)}.")

    def settle(self) -> None:
        self.traps.settle(self.wishes())
        self.tell_notices()

    def check(self, target: Optional[Target], error: Optional[int]) -> None:
        if target:
            target.check(error)
        elif error:
            raise Failure(take_error(self.functions, error))

    @uninterrupted
    def forget_process(self) -> None:
        """Creates no trap, which GDB might insert into a program that has ended, or whose place it does not know."""
        self.functions.mf_control_forget_process(self.handle)
        self.stop = None
        self.has_given_up = False
        self.following.has_told_of_copy = False
        self.traps.settle(wish for wish in self.wishes() if wish in self.traps.active)

    def update(self) -> Optional[Target]:
        """Turns to the selected inferior. Gives its target, if it has a process."""
        target = self.session.target()
        if target and target.facts.kind == "core":
            raise gdb.GdbError("A core file cannot run.")
        if target and not has_stack():
            raise gdb.GdbError("The selected thread is running.")
        if target:
            require_thread_pointer()
        if self.following.is_another_selected():
            self.forget_process()
        self.following.note_process(target)
        self.has_given_up = False
        try:
            self.registers = self.traps.count_free_registers(lambda: may_watch(target)) if target else \
                cpu.DEBUG_REGISTERS
            if target:
                target.refresh()
            may_search = any(wish.kind == library.TRAP_SYMBOL for wish in self.wishes())
            (self.update_library if may_search else uninterrupted(self.update_library))(target)
        finally:
            self.settle()
        return target

    def update_library(self, target: Optional[Target]) -> None:
        try:
            self.check(target, self.functions.mf_control_update(self.handle, target and target.handle, self.registers,
                                                                len(gdb.selected_inferior().threads())))
        except KeyboardInterrupt:
            self.forget_process()
            self.has_given_up = True
            tell('Python breakpoints are still pending; "mixed breakpoints" searches for their code.')
            raise

    def catch_up(self) -> None:
        """The user may have attached to a process, or set watchpoints that take registers from us."""
        if any(self.breakpoints()) and has_stack():
            with contextlib.suppress(gdb.error, gdb.GdbError, Failure):
                self.update()

    def add(self, request: str, is_catch: bool) -> library.Breakpoint:
        """Call update() first."""
        target = self.session.target()
        added = ctypes.POINTER(library.Breakpoint)()
        try:
            self.check(target, self.functions.mf_control_add(self.handle, target and target.handle,
                                                             os.fsencode(request), is_catch, added))
        except KeyboardInterrupt:
            if added:
                self.functions.mf_control_delete(self.handle, added.contents.number)
            raise
        finally:
            self.traps.settle(self.wishes())
        return added.contents

    def observe(self, wish: Wish) -> None:
        is_start = wish.kind == library.TRAP_SYMBOL
        target = self.session.target() if is_start or self.following.is_in_our_process() else None
        if not target:
            return
        self.following.note_process(target)
        if is_start:
            require_thread_pointer()
        if is_start and not may_watch(target):
            if refused := [each.number for each in self.breakpoints() if not each.is_catch]:
                self.stop = Stop(library.STOP_OTHER, NO_WATCHPOINTS)
                self.delete(refused)
        stop = ctypes.POINTER(library.Stop)()
        target.check(self.functions.mf_control_hit(self.handle, target.handle, library.Trap(*wish),
                                                   describe_selected(), stop))
        self.stop = stop_of(stop.contents) or self.stop
        self.traps.match(self.wishes())
        self.tell_notices()

    def on_hit(self, wish: Wish) -> bool:
        try:
            self.observe(wish)
        except KeyboardInterrupt:  # the user has left the pager
            self.stop = Stop(library.STOP_OTHER, "Interrupted")
        except Exception as error:
            self.stop = Stop(library.STOP_OTHER,
                             f"mixedframes has stopped the program, because of an error: {str(error).rstrip('.')}")
        return self.stop is not None

    @catches_interrupt
    def on_stop(self, event: Any) -> None:
        # Any command that we execute here would also run the commands of the user's breakpoint, too early.
        try:
            self.traps.hush(False)
            if self.stop and not self.is_stepping:
                self.finish()
            elif self.following.is_another_selected() and not self.is_stepping:
                self.catch_up()
        except KeyboardInterrupt:
            gdb.write("Quit\n", gdb.STDERR)

    @catches_interrupt
    def on_prompt(self) -> None:
        try:
            if not self.has_given_up:
                self.catch_up()
        except KeyboardInterrupt:
            gdb.write("Quit\n", gdb.STDERR)

    @uninterrupted
    def on_new_file(self, event: Any) -> None:
        if not event.new_objfile.owner and event.new_objfile.filename != event.new_objfile.progspace.filename:
            self.traps.match(self.wishes())

    def delete(self, numbers: List[int]) -> None:
        for number in numbers:
            self.functions.mf_control_delete(self.handle, number)
        if numbers:
            gdb.write(f"Deleted Python breakpoint{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}.\n")

    def on_switch(self) -> None:
        if not self.session.is_on:
            self.delete([each.number for each in self.breakpoints()])
        self.forget_process()

    @uninterrupted
    def end_step(self) -> Optional[Stop]:
        stop, self.stop, self.is_stepping = self.stop, None, False
        self.functions.mf_control_end_step(self.handle)
        self.traps.settle(wish for wish in self.wishes() if wish in self.traps.active)
        return stop

    @catches_interrupt
    def finish(self) -> None:
        """Once the program has stopped: ends any step, and tells the user of a stop that was ours."""
        stop = self.end_step()
        if has_stack():
            self.settle()
        target = self.session.target()
        if stop and target and has_stack():
            is_catch = any(each.is_catch for each in self.breakpoints() if each.number == stop.breakpoint)
            if extra := announce(self.cursor, target, stop, is_catch).extra:
                self.announced = (self.cursor.selection(), extra.position)
