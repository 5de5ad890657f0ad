"""Glue between GDB and libmixedframes, which knows all that there is to know of runtimes and stacks.

Where a type error is ignored, the published stubs are behind GDB 13.
"""

import functools

from . import commands, frame_filter, library, unwinder
from .session import Session


@functools.lru_cache(maxsize=None)
def install() -> None:
    """Only the first call that succeeds does anything."""
    session = Session(library.load())
    unwinder.install(session)
    frame_filter.install(session)
    commands.install(session)
    session.redo_frames()
