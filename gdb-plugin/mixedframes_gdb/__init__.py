"""Glue between GDB and libmixedframes, the library that holds all knowledge of runtimes and stacks.

The library walks the selected thread's stack, reading memory through GDB (target.py). The frames that GDB lacks are
then placed among GDB's own (display.py), for backtraces (frame_filter.py) and for commands (commands.py).
Hooks (hooks.py) make GDB's own commands show a selected Python frame (listing.py, selected_frame.py), as tui.py does.
Python breakpoints and steps (stepping.py) are the library's control (control.py) of GDB's watchpoints (traps.py).

Where a type error is ignored, the published type stubs lack something that GDB 13 has.
"""

import functools

from . import commands, frame_filter, library, listing, pointers, py_commands, selected_frame, stepping, tui, unwinder
from .cursor import Cursor
from .hooks import Hooks
from .session import Session


@functools.lru_cache(maxsize=None)
def install() -> None:
    """Once a call has succeeded, later calls do nothing, so the script can be sourced twice."""
    session = Session(library.load())
    unwinder.install(session)
    hooks = Hooks(session)
    frame_filter.install(session, hooks)
    pointers.install(session)
    cursor = Cursor(session)
    commands.install(cursor)
    stepping.install(cursor)
    py_commands.install(cursor)
    selected_frame.install(cursor, hooks)
    listing.install(cursor, hooks)
    tui.install(cursor)
    session.redo_frames()
