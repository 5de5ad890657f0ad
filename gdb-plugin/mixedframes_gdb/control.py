"""The library's control of Python breakpoints and steps, kept in line with GDB's traps and events."""

import contextlib
import ctypes
import itertools
import os
from typing import Any, Iterator, NamedTuple, Optional

import gdb

from . import cpu, library
from .command import print_line
from .cursor import Cursor, Line, has_stack
from .display import Shown, current_stack
from .target import Failure, Target, take_error, text_of
from .threads import describe_selected
from .traps import Traps, Wish


class Stop(NamedTuple):
    """A struct mf_control_stop."""
    kind: int
    text: str = ""
    breakpoint: int = 0
    python_frame: int = 0
    line: int = 0


def stop_of(stop: library.Stop) -> Optional[Stop]:
    return Stop(stop.kind, text_of(stop.text), stop.breakpoint, stop.python_frame, stop.line) if stop.kind else None


class Control:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.session = cursor.session
        self.functions = self.session.functions
        self.handle = self.functions.mf_control_create()
        if not self.handle:
            raise MemoryError()
        self.traps = Traps(self.session.runner, self.on_hit)
        self.pid = 0  # that the library's addresses are of
        self.stop: Optional[Stop] = None  # that a trap has asked for, until the user has been told of it
        self.is_stepping = False
        self.holds_notices = False  # while GDB's output is being captured
        events: Any = gdb.events
        events.stop.connect(self.on_stop)
        events.exited.connect(self.on_end)
        events.clear_objfiles.connect(self.on_end)
        events.new_objfile.connect(self.on_new_file)
        events.before_prompt.connect(self.catch_up)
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
            gdb.write(f"mixedframes: {text_of(text)}.\n", gdb.STDERR)

    def settle(self) -> None:
        self.traps.settle(self.wishes())
        self.tell_notices()

    def check(self, target: Optional[Target], error: Optional[int]) -> None:
        try:
            if target:
                target.check(error)
            elif error:
                raise Failure(take_error(self.functions, error))
        except KeyboardInterrupt:
            # A search for code was cut short, and is made again.
            self.functions.mf_control_forget_process(self.handle)
            raise

    def update(self) -> Optional[Target]:
        """Gives the target, if there is a process."""
        target = self.session.target()
        if gdb.selected_inferior().pid != self.pid:
            self.functions.mf_control_forget_process(self.handle)
            self.pid = gdb.selected_inferior().pid
        if target and target.facts.kind == "core":
            raise gdb.GdbError("A core file cannot run.")
        if target and not has_stack():
            raise gdb.GdbError("The selected thread is running.")
        registers = self.traps.count_free_registers() if target else cpu.DEBUG_REGISTERS
        if target:
            target.refresh()
        try:
            self.check(target, self.functions.mf_control_update(self.handle, target and target.handle, registers,
                                                                len(gdb.selected_inferior().threads())))
        finally:
            self.settle()
        return target

    def catch_up(self) -> None:
        """The user may have attached to a process, or set watchpoints that take registers from us."""
        if any(self.breakpoints()) and has_stack():
            with contextlib.suppress(gdb.error, gdb.GdbError, Failure):
                self.update()

    def add(self, request: str, is_catch: bool) -> library.Breakpoint:
        target = self.update()
        added = ctypes.POINTER(library.Breakpoint)()
        self.check(target, self.functions.mf_control_add(self.handle, target and target.handle, os.fsencode(request),
                                                         is_catch, added))
        return added.contents

    def on_hit(self, wish: Wish) -> bool:
        try:
            target = self.session.target()
            if not target:
                return False
            self.pid = target.inferior.pid
            stop = ctypes.POINTER(library.Stop)()
            self.check(target, self.functions.mf_control_hit(self.handle, target.handle, library.Trap(*wish),
                                                             describe_selected(), stop))
            self.stop = stop_of(stop.contents) or self.stop
            self.traps.match(self.wishes())
            if not self.holds_notices:
                self.tell_notices()
        except KeyboardInterrupt:
            self.stop = Stop(library.STOP_OTHER, "Interrupted")
        except Exception as error:
            self.stop = Stop(library.STOP_OTHER, f"mixedframes has stopped the program, because of an error: {error}")
        return self.stop is not None

    def on_stop(self, event: Any) -> None:
        # Any command that we execute here would also run the commands of the user's breakpoint, too early.
        if self.stop and not self.is_stepping:
            self.finish()
        elif gdb.selected_inferior().pid != self.pid:
            self.catch_up()

    def on_end(self, event: Any) -> None:
        """Also called after exec, where a trap at an old address would damage the new program."""
        inferior = getattr(event, "inferior", None)
        # If files go while the program is stopped, the user has only changed GDB's symbols.
        if inferior.pid in (0, self.pid) if inferior else not has_stack():
            self.functions.mf_control_forget_process(self.handle)
            self.stop = None
            # During an exec, GDB would insert a new trap before it knows where the program is loaded.
            is_exec = inferior is None and gdb.selected_inferior().pid
            self.traps.settle(wish for wish in self.wishes() if not is_exec or wish in self.traps.active)

    def on_new_file(self, event: Any) -> None:
        if not event.new_objfile.owner and event.new_objfile.filename != event.new_objfile.progspace.filename:
            self.traps.match(self.wishes())

    def on_switch(self) -> None:
        numbers = [] if self.session.is_on else [each.number for each in self.breakpoints()]
        for number in numbers:
            self.functions.mf_control_delete(self.handle, number)
        self.functions.mf_control_forget_process(self.handle)
        self.settle()
        if numbers:
            gdb.write(f"Deleted Python breakpoint{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}.\n")

    def finish(self) -> None:
        """Once the program has stopped: ends any step, and tells the user of a stop that was ours."""
        stop, self.stop = self.stop, None
        self.functions.mf_control_end_step(self.handle)
        self.settle()
        target = self.session.target()
        if stop and target and has_stack():
            self.announce(target, stop)

    def line_of(self, target: Target, stop: Stop) -> Line:
        target.true_lines = {stop.python_frame: stop.line} if stop.line else {}
        target.outdate()
        wanted = next((extra for extra in current_stack(target).extras if extra.python_frame == stop.python_frame > 0),
                      None)
        for line in self.cursor.lines(target):
            if not wanted or line.extra == wanted:
                return line
            if line.extra and line.extra.position > wanted.position:
                break
        # The view folds or hides this frame, as it does importlib's.
        frame = gdb.newest_frame()
        return Shown(frame, frame, wanted, 0)

    def announce(self, target: Target, stop: Stop) -> None:
        if stop.breakpoint:
            is_catch = any(each.is_catch for each in self.breakpoints() if each.number == stop.breakpoint)
            gdb.write(f"\nPython {'catchpoint' if is_catch else 'breakpoint'} {stop.breakpoint}"
                      f"{', ' * is_catch}{stop.text}\n")
        elif stop.text:
            gdb.write(f"{stop.text}.\n")
        line = self.line_of(target, stop)
        self.cursor.select(line)
        print_line(target, line)
