"""Glue between GDB and libmixedframes, the library that holds all knowledge of runtimes and stacks.

The library walks the selected thread's stack, reading memory through GDB (target.py). The frames that GDB lacks are
then placed among GDB's own (display.py), for backtraces (frame_filter.py) and for commands (commands.py).

Where a type error is ignored, the published type stubs lack something that GDB 13 has.
"""

import functools

from . import commands, frame_filter, library, pointers, stepping, unwinder
from .cursor import Cursor
from .session import Session


@functools.lru_cache(maxsize=None)
def install() -> None:
    """Once a call has succeeded, later calls do nothing, so the script can be sourced twice."""
    session = Session(library.load())
    unwinder.install(session)
    frame_filter.install(session)
    pointers.install(session)
    cursor = Cursor(session)
    commands.install(cursor)
    stepping.install(cursor)
    session.redo_frames()
