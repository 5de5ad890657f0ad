"""The library's view of a stack: which frames people see, and under which names."""

import ctypes
import os
from typing import Dict, List, NamedTuple, Optional

import gdb

from . import library
from .stack import Stack
from .target import Target, take_error
from .text import text_of


class Look(NamedTuple):
    """How one frame is shown."""
    showing: int = library.SHOWN
    function: Optional[str] = None  # a readable name
    file: Optional[str] = None  # with `line`, only for code that was translated to C, or that has a language
    line: int = 0
    is_nameless: bool = False
    language: Optional[str] = None

    def title(self) -> str:
        """For a frame that has a language."""
        return f"[{self.language}] {self.function}"


# By position in the stack: a look for each of the site's frames, of which inlining can make several, innermost first.
Looks = Dict[int, List[Look]]


def look_of(frame: library.Frame, showing: int) -> Look:
    readable = frame.readable
    if frame.language:
        named = readable if readable.function else frame
        return Look(showing, text_of(named.function), text_of(named.file) or None, named.line,
                    language=text_of(frame.language))
    if not readable.function:
        return Look(showing, is_nameless=not frame.function)
    is_translated = readable.file and frame.flags & library.FRAME_TRANSLATED
    return Look(showing, text_of(readable.function), text_of(readable.file) if is_translated else None, readable.line)


class View:
    def __init__(self, functions: ctypes.PyDLL, flags: int, hidden: str) -> None:
        self.functions = functions
        self.flags = flags
        self.hidden = hidden
        self.handle = functions.mf_view_create(flags)
        if not self.handle:
            raise MemoryError()
        if hidden and (error := functions.mf_view_hide(self.handle, os.fsencode(hidden))):
            self.close()
            raise gdb.GdbError(take_error(functions, error))

    def close(self) -> None:
        self.functions.mf_view_free(self.handle)

    def apply(self, target: Target, stack: Stack) -> Looks:
        positions, frames = [], []
        for position, (site, is_hidden) in enumerate(stack.sites):
            if self.flags & library.ALL_FRAMES or not is_hidden:
                for frame in target.frames_at(site):
                    positions.append(position)
                    frames.append(frame)
        showing = (ctypes.c_int * len(frames))()
        self.functions.mf_view_apply(self.handle, (ctypes.c_void_p * len(frames))(*map(ctypes.addressof, frames)),
                                     len(frames), showing)
        looks: Looks = {}
        for position, frame, how in zip(positions, frames, showing):
            looks.setdefault(position, []).append(look_of(frame, how))
        return looks

    def looks(self, target: Target, stack: Stack) -> Looks:
        """Empty for raw names with nothing to hide, so that no native frame needs naming."""
        if not self.flags & library.READABLE_NAMES and not self.hidden:
            return {}
        if self not in stack.looks:
            stack.looks[self] = self.apply(target, stack)
        looks: Looks = stack.looks[self]
        return looks
