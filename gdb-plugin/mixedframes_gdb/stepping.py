"""The commands that stop on Python's lines: `mixed break` and its kin, and `mixed next`, `step` and `finish`."""

import ctypes
import re
from typing import List

import gdb

from . import interrupts, library, native_steps
from .command import Command
from .control import NO_WATCHPOINTS, Control, may_watch
from .cursor import Cursor, has_stack
from .display import current_stack
from .stops import Stop, stop_of
from .target import Target
from .text import text_of
from .threads import describe_selected


def describe_place(place: library.Place) -> str:
    return f"{text_of(place.function)} at {text_of(place.file)}:{place.line}"


def places_of(breakpoint: library.Breakpoint) -> List[library.Place]:
    return [pointer.contents for pointer in breakpoint.places[:breakpoint.place_count]]


class ControlCommand(Command):
    def __init__(self, name: str, control: Control) -> None:
        super().__init__(name, control.cursor)
        self.control = control

    def prepare(self, needs_watchpoints: bool = True) -> None:
        if not self.session.is_on:
            self.target()
        if gdb.parameter("non-stop"):
            raise gdb.GdbError('Python breakpoints and steps need "set non-stop off".')
        self.control.update()
        if needs_watchpoints and not (self.control.registers and may_watch(None)):
            raise gdb.GdbError(f"{NO_WATCHPOINTS}.")


class Break(ControlCommand):
    """Stop on a Python line, or at the start of a Python function.
Usage: mixed break FILE:LINE | FUNCTION | FILE:FUNCTION | LINE
FILE may be the end of a path, and FUNCTION the end of "package.module.Class.function".
A name without a dot means your own function before the standard library's.
The code need not be loaded yet.  LINE alone is in the selected Python frame's file.
The CPU's debug registers allow three such breakpoints; one on a loop's first line counts twice."""

    def in_selected_file(self, line: str) -> str:
        extra = self.cursor.python_line(self.target()).extra
        return f"{extra.file}:{line or extra.line}" if extra else line

    def run(self, argument: str) -> None:
        self.dont_repeat()
        self.prepare()
        is_relative = re.fullmatch(r"\d*", argument) and has_stack()
        added = self.control.add(self.in_selected_file(argument) if is_relative else argument, False)
        where = "; ".join(map(describe_place, places_of(added))) or f"{text_of(added.request)}, pending"
        gdb.write(f"Python breakpoint {added.number}: {where}\n")
        self.control.tell_notices()


class Catch(ControlCommand):
    """Stop where a Python exception of a class, or of a subclass, is raised.
Usage: mixed catch CLASS
An exception that C code raises and handles by itself, as "hasattr" does, is not seen."""

    def run(self, argument: str) -> None:
        self.dont_repeat()
        if not argument:
            raise gdb.GdbError('Usage: mixed catch CLASS; "BaseException" catches all.')
        self.prepare(needs_watchpoints=False)
        added = self.control.add(argument, True)
        gdb.write(f"Python catchpoint {added.number}: {text_of(added.request)}\n")
        self.control.tell_notices()


class Breakpoints(ControlCommand):
    """List the Python breakpoints and catchpoints, with the debug registers that each takes."""

    def run(self, argument: str) -> None:
        if argument:
            raise gdb.GdbError("Usage: mixed breakpoints")
        self.control.catch_up()
        rows = []
        for each in self.control.breakpoints():
            kind, request = ("catch" if each.is_catch else "break"), text_of(each.request)
            places = [(str(place.registers), describe_place(place) + ", not watched" * (not place.is_watched))
                      for place in places_of(each)]
            for registers, what in places or [("0", request) if each.is_catch else ("1", f"{request}, pending")]:
                rows.append((str(each.number), kind, str(each.hits), registers, what))
        for row in [("Num", "Type", "Hits", "Registers", "What"), *rows] if rows else []:
            gdb.write("{:5}{:7}{:6}{:11}{}\n".format(*row))
        if not rows:
            gdb.write("No Python breakpoints or catchpoints.\n")


class Delete(ControlCommand):
    """Delete Python breakpoints and catchpoints.
Usage: mixed delete [NUMBER...]
With no number, all are deleted."""

    def run(self, argument: str) -> None:
        self.dont_repeat()
        known = [str(each.number) for each in self.control.breakpoints()]
        for word in argument.split():
            if word not in known:
                raise gdb.GdbError(f'No Python breakpoint {word}; "mixed breakpoints" lists them.')
        for word in argument.split() or known:
            self.control.functions.mf_control_delete(self.control.handle, int(word))
        self.control.settle()


class Step(ControlCommand):
    """Run to the next line, entering Python functions and the C functions of extensions.
Usage: mixed step [COUNT]
In an extension this is GDB's "step", but it also enters a Python callback, and returns to Python.
A C function is entered only if it has debug information."""
    kind = library.STEP_INTO

    def selected_position(self, target: Target) -> int:
        """Among the frames of the library's stack."""
        selection, position = self.control.announced
        if selection == self.cursor.selection():  # the view may hide that frame
            return position
        line = self.cursor.moved(target, 0)
        if line and line.extra:
            return max(line.extra.position, 0)
        machine = current_stack(target).machine_of(gdb.selected_frame())
        return machine.position if machine else 0

    def begin(self, target: Target) -> str:
        """Gives GDB's command that gets the step going, or nothing if the step is over."""
        if self.kind == library.STEP_OUT and native_steps.is_inlined_into_users_frame(target, gdb.selected_frame()):
            return "finish"
        stop = ctypes.POINTER(library.Stop)()
        target.refresh()
        target.check(target.functions.mf_control_begin_step(self.control.handle, target.handle, describe_selected(),
                                                            self.kind, self.selected_position(target), stop))
        self.control.stop = stop_of(stop.contents)
        command = "" if self.control.stop else library.RESUMPTIONS[stop.contents.resumption]
        self.control.settle()
        return command

    def step_once(self) -> bool:
        """False if the program has stopped for another reason."""
        origin, detour = None, ""
        # A detour can pass a call of Python, which a step has to see.
        while command := detour if detour and self.kind != library.STEP_INTO else self.begin(self.target()):
            is_quiet = bool(detour) or command != "finish"  # which tells the value that was returned
            if command == "continue" and not detour:
                gdb.execute(command)
                if self.control.stop != Stop(library.STOP_NATIVE):
                    break
            else:
                origin = origin if detour else native_steps.place()
                if not native_steps.run(detour or command, is_quiet) or self.control.stop:
                    break
            target = self.target()
            is_users = native_steps.is_users_frame(target, gdb.newest_frame())
            # A call may have returned to the middle of the line that is being stepped.
            if is_users and origin != native_steps.place():
                if is_quiet and not self.control.stop:
                    native_steps.announce(origin)
                return True
            self.control.stop = None
            detour = "" if is_users else native_steps.find_detour(target)
        stop = self.control.stop
        return bool(stop and not stop.breakpoint and stop.kind != library.STOP_OTHER)

    def run(self, argument: str) -> None:
        if not re.fullmatch(r"\d*", argument):
            raise gdb.GdbError(f"Usage: {self.name} [COUNT]")
        if self.session.is_on and not gdb.selected_inferior().pid:
            raise gdb.GdbError("The program is not being run.")
        for _ in range(int(argument or 1)):
            self.prepare()
            try:
                self.control.is_stepping = True
                is_undisturbed = self.step_once()
            finally:
                self.control.finish()
            if not is_undisturbed:
                return
            interrupts.raise_pending()


class Next(Step):
    """Run to the next line of the selected Python frame, or of its caller if it ends.
Usage: mixed next [COUNT]
Calls run at full speed, and a "yield" or an "await" is waited for.
In an extension this is GDB's "next", but it also returns to Python."""
    kind = library.STEP_OVER


class Finish(Step):
    """Run until the selected frame returns to its caller, be that Python or an extension's C.
Usage: mixed finish [COUNT]
A generator runs until it yields, and a coroutine until it ends."""
    kind = library.STEP_OUT


def install(cursor: Cursor) -> None:
    control = Control(cursor)
    for name, command in (("break", Break), ("catch", Catch), ("breakpoints", Breakpoints), ("delete", Delete),
                          ("step", Step), ("next", Next), ("finish", Finish)):
        command(f"mixed {name}", control)
