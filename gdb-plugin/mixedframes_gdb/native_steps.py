"""GDB's own `step`, `next` and `finish` as parts of a mixed step, which must not end in code that is not the user's."""

import os
from typing import Any, List, Optional, Tuple

import gdb

from .cursor import has_stack
from .target import Target

QUIET = "suppress-cli-notifications"
Place = Tuple[gdb.Frame, int]


def place() -> Place:
    frame = gdb.newest_frame()
    return frame, frame.find_sal().line


def has_users_code(target: Target, frame: gdb.Frame) -> bool:
    """In this frame's function, or in any other that shares its address through inlining."""
    target.refresh()
    return bool(target.functions.mf_host_is_users_code(target.handle, frame.pc(), None, None))


def is_users_frame(target: Target, frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    if not source:
        return has_users_code(target, frame)
    target.refresh()
    return bool(target.functions.mf_host_is_users_code(target.handle, frame.pc(), os.fsencode(frame.name() or ""),
                                                       os.fsencode(source.fullname())))


def is_inlined_into_users_frame(target: Target, frame: gdb.Frame) -> bool:
    while frame.type() == gdb.INLINE_FRAME and (older := frame.older()):
        if is_users_frame(target, frame := older):
            return True
    return False


def find_detour(target: Target) -> str:
    """GDB's command that leads from the newest frame to a function of the user's that shares its machine frame."""
    if is_inlined_into_users_frame(target, gdb.newest_frame()):
        return "finish"
    # At the first instruction of an inlined function, GDB shows its caller.
    return "step" if has_users_code(target, gdb.newest_frame()) else ""


def run(command: str, is_quiet: bool) -> bool:
    """True if the command has come to its own end. If it is quiet, GDB does not say where that is."""
    events: List[Any] = []
    was_quiet = gdb.parameter(QUIET)

    def set_quiet(value: object) -> None:
        if is_quiet:
            gdb.execute(f"set {QUIET} {'on' if value else 'off'}")

    def on_breakpoint_change(breakpoint: gdb.Breakpoint) -> None:
        # GDB counts a hit before it announces the stop.
        if breakpoint.visible and breakpoint.hit_count != hits.get(breakpoint.number, 0):
            set_quiet(was_quiet)

    hits = {own.number: own.hit_count for own in gdb.breakpoints()}
    gdb.events.stop.connect(events.append)
    gdb.events.breakpoint_modified.connect(on_breakpoint_change)
    try:
        set_quiet(True)
        gdb.execute(command)
    finally:
        set_quiet(was_quiet)
        gdb.events.breakpoint_modified.disconnect(on_breakpoint_change)
        gdb.events.stop.disconnect(events.append)
    kinds = [type(event).__name__ for event in events]
    if is_quiet and kinds == ["SignalEvent"] and has_stack():
        gdb.execute("frame")
    return kinds == ["StopEvent"] and has_stack()


def announce(origin: Optional[Place]) -> None:
    """What GDB would have printed after a quiet command."""
    is_same_frame = origin and origin[0] == gdb.newest_frame()
    gdb.execute("with print frame-info source-line -- frame" if is_same_frame else "frame")
    gdb.execute("display")
