"""Puts Python frames into backtraces: on the command line, over MI and over DAP."""

from functools import partial
from operator import methodcaller
from typing import Iterator, List, Optional

import gdb
from gdb.FrameDecorator import FrameDecorator  # type: ignore[import]

from . import values
from .display import Shown, interleave, title
from .hooks import Hooks
from .session import Session
from .stack import Extra
from .target import Target
from .text import escape

NUMBER_WIDTH = 4


class Layout:
    """What the lines of one backtrace need to know to line up."""

    def __init__(self, is_for_terminal: bool) -> None:
        self.is_for_terminal = is_for_terminal
        self.last_printed: Optional[gdb.Frame] = None

    def indent(self, frame: gdb.Frame) -> str:
        """GDB numbers only the first line that it prints of a frame, and starts later lines in the first column."""
        is_repeat, self.last_printed = frame is self.last_printed, frame
        return " " * NUMBER_WIDTH * (self.is_for_terminal and is_repeat)


class RenamedFrame(FrameDecorator):  # type: ignore[misc]
    def __init__(self, shown: Shown[FrameDecorator], name: str, layout: Layout) -> None:
        super().__init__(shown.item)
        self.frame = shown.frame
        self.name = name
        self.layout = layout

    def inferior_frame(self) -> gdb.Frame:
        return self.frame

    def function(self) -> str:
        indent = self.layout.indent(self.frame)
        return self.name if self.address() else indent + self.name


class SourceFrame(RenamedFrame):
    """A frame at a line that GDB does not know: of the source that its C was generated from, or of Java."""

    def __init__(self, shown: Shown[FrameDecorator], name: str, layout: Layout) -> None:
        super().__init__(shown, name, layout)
        self.look = shown.look

    def filename(self) -> Optional[str]:
        return self.look.file

    def line(self) -> Optional[int]:
        return self.look.line or None


class LanguageFrame(SourceFrame):
    """Like a Python frame, it has no address on a terminal. Inlined calls share one of GDB's frames."""

    def address(self) -> Optional[int]:
        return None if self.layout.is_for_terminal else int(self.frame.pc())


class ExtraFrame(RenamedFrame):
    def __init__(self, target: Target, shown: Shown[FrameDecorator], extra: Extra, layout: Layout) -> None:
        # GDB accepts only a number as the line, so the file or the function's name must say that it is approximate.
        self.has_line_in_filename = extra.is_approximate and layout.is_for_terminal
        has_note_in_name = extra.is_approximate and not layout.is_for_terminal
        super().__init__(shown, title(extra) + " [line approximate]" * has_note_in_name, layout)
        self.target = target
        self.extra = extra

    def filename(self) -> Optional[str]:
        if not self.extra.file:
            return None
        return escape(self.extra.file) + f":~{self.extra.line}" * self.has_line_in_filename

    def line(self) -> Optional[int]:
        return None if self.has_line_in_filename else self.extra.line or None

    # DAP insists on an address for every frame.
    def address(self) -> Optional[int]:
        return None if self.layout.is_for_terminal else int(self.frame.pc())

    def frame_args(self) -> List[values.Symbol]:
        return [values.Symbol(variable, self.layout.is_for_terminal)
                for variable in self.target.variables(self.extra, arguments_only=True)]

    def frame_locals(self) -> List[values.Symbol]:
        return [values.Symbol(variable, False) for variable in self.target.variables(self.extra)
                if not variable.is_argument]

    def elided(self) -> None:
        return None


def decorate(target: Target, shown: Shown[FrameDecorator], layout: Layout) -> FrameDecorator:
    if shown.extra:
        return ExtraFrame(target, shown, shown.extra, layout)
    if shown.look.language:
        return LanguageFrame(shown, shown.look.title(), layout)
    if shown.look.function:
        return (SourceFrame if shown.look.file else RenamedFrame)(shown, shown.look.function, layout)
    name = shown.frame.name()
    if name or shown.frame.type() in (gdb.SIGTRAMP_FRAME, gdb.DUMMY_FRAME):  # type: ignore[attr-defined]
        # For a symbol without debug information, GDB 13 gives an address, and then may print no name for that.
        return RenamedFrame(shown, name, layout) if name and isinstance(shown.item.function(), int) else shown.item
    return RenamedFrame(shown, shown.site is not None and target.name_of(shown.site) or "??", layout)


class FrameFilter:
    name = "mixedframes"
    priority = 100
    # Set by hook-backtrace, as nothing else tells a filter whether the command line, MI or DAP is asking.
    is_for_terminal = False

    def __init__(self, session: Session) -> None:
        self.session = session
        self.is_wanted = True

    # Any enabled filter changes how GDB prints frames, so ours is disabled in a program that has no runtime.
    @property
    def enabled(self) -> bool:
        return self.is_wanted and self.session.runtime_target() is not None

    @enabled.setter
    def enabled(self, is_wanted: bool) -> None:
        self.is_wanted = is_wanted

    def filter(self, frames: Iterator[FrameDecorator]) -> Iterator[FrameDecorator]:
        layout = Layout(self.is_for_terminal)
        self.is_for_terminal = False
        unshown: List[FrameDecorator] = []

        def remembered() -> Iterator[FrameDecorator]:
            for frame in frames:
                unshown[:] = [frame]
                yield frame

        try:
            target = self.session.runtime_target()
            if target:
                for shown in interleave(self.session, target, remembered(), methodcaller("inferior_frame")):
                    decorated = decorate(target, shown, layout)
                    unshown.clear()
                    yield decorated
                return
        except Exception as error:
            self.session.complain(error)
        yield from unshown
        yield from frames


def install(session: Session, hooks: Hooks) -> None:
    values.install(session)
    frame_filter = FrameFilter(session)
    filters = gdb.frame_filters  # type: ignore[attr-defined]

    def register() -> None:
        if session.is_on:
            filters[frame_filter.name] = frame_filter
        else:
            filters.pop(frame_filter.name, None)

    session.follow_switch(register)
    for command in "backtrace", "info stack":
        hooks.before(command, partial(setattr, frame_filter, "is_for_terminal", True))
        hooks.after(command, partial(setattr, frame_filter, "is_for_terminal", False))
