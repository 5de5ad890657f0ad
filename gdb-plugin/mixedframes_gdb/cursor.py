"""The selected line of a backtrace.

GDB can select only its own frames, and several Python frames may be shown on one of those. The cursor adds which of
that frame's lines is selected.
"""

from typing import Any, Iterator, NamedTuple, Optional, Tuple

import gdb

from .display import Shown, interleave
from .interrupts import uninterrupted
from .session import Session
from .stack import Extra
from .target import Target

Line = Shown[gdb.Frame]
Position = Tuple[int, int]  # the level of GDB's frame, and the line's ordinal among that frame's lines


class Context(NamedTuple):
    stop: Tuple[int, int]  # the thread, and the session's count of resumptions
    level: int


class Selected(NamedTuple):
    """A selected Python frame."""
    target: Target
    line: Line
    extra: Extra
    file: str


def has_stack() -> bool:
    thread = gdb.selected_thread()
    return thread is not None and thread.is_stopped()


def position(line: Line) -> Position:
    return line.frame.level(), line.ordinal


def own_frames() -> Iterator[gdb.Frame]:
    frame: Optional[gdb.Frame] = gdb.newest_frame()
    while frame:
        yield frame
        try:
            frame = frame.older()
        except gdb.error:
            return


class Cursor:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.chosen: Tuple[Optional[Context], int] = (None, 0)  # where a line was selected, and its ordinal
        self.choices = 0
        self.commands_running = 0  # of the plugin's, which may run GDB's commands in turn
        self.resumptions_before_call = 0
        events: Any = gdb.events
        events.inferior_call.connect(self.on_call)

    @uninterrupted
    def on_call(self, event: Any) -> None:
        """GDB keeps its frame selected across a call like `print f()`, so the line stays selected too."""
        context, ordinal = self.chosen
        if isinstance(event, gdb.InferiorCallPreEvent):  # type: ignore[attr-defined]
            self.resumptions_before_call = self.session.resumptions
        elif context and context.stop[1] == self.resumptions_before_call:
            self.chosen = (Context((context.stop[0], self.session.resumptions), context.level), ordinal)

    def lines(self, target: Target) -> Iterator[Line]:
        return interleave(self.session, target, own_frames(), lambda frame: frame)

    def context(self) -> Context:
        """Changes when another thread or frame is selected, or the inferior runs."""
        return Context((gdb.selected_thread().global_num, self.session.resumptions), gdb.selected_frame().level())

    def selection(self) -> object:
        """As context(), but also changes when a line is selected, even the same one again."""
        return self.context(), self.choices

    def position(self) -> Position:
        """If another command selected GDB's frame, this is that frame's first line, though a hidden frame has none."""
        return gdb.selected_frame().level(), self.chosen[1] if self.chosen[0] == self.context() else 0

    def select(self, line: Line) -> None:
        """Uses GDB's command, since gdb.Frame.select() would not tell IDEs."""
        gdb.execute(f"select-frame level {line.frame.level()}")
        self.chosen = (self.context(), line.ordinal)
        self.choices += 1

    def adopt_selected_frame(self) -> None:
        """Selects a line of the frame that GDB's `frame` has just printed."""
        self.chosen = (self.context(), self.position()[1])
        self.choices += 1

    def selected_python(self) -> Optional[Selected]:
        """The Python frame that was selected as a line of the backtrace, or that is the first line at a stop.

        What selects GDB's frames in other ways, like `frame apply`, `frame level` or an IDE, means the native frame.
        """
        if not has_stack():
            return None
        context, chosen = self.context(), self.chosen[0]
        is_untouched = context.level == 0 and (not chosen or chosen.stop != context.stop)
        target = self.session.python_target() if chosen == context or is_untouched else None
        if not target:
            return None
        line = self.selected_line(target)
        if line and line.extra and line.extra.file is not None:
            return Selected(target, line, line.extra, line.extra.file)
        return None

    def selected_line(self, target: Target) -> Optional[Line]:
        """None if the selected frame is hidden."""
        here = self.position()
        line = next((line for line in self.lines(target) if position(line) >= here), None)
        return line if line and position(line) == here else None

    def moved(self, target: Target, distance: int) -> Optional[Line]:
        """The line `distance` lines older (younger if negative), or the last on the way; None if there is none."""
        here = self.position()
        passed = []
        for line in self.lines(target):
            if distance < 0 and position(line) >= here:
                break
            if distance < 0 or position(line) > here or (not distance and position(line) == here):
                passed.append(line)
                if 0 <= distance <= len(passed):
                    break
        return (passed[max(distance, -len(passed))] if distance < 0 else passed[-1]) if passed else None

    def python_line(self, target: Target) -> Line:
        """The selected line if it is a Python frame, or else the nearest older Python frame."""
        here = self.position()
        for line in self.lines(target):
            if position(line) >= here and line.extra and line.extra.file is not None:
                return line
        raise gdb.GdbError("No Python frame is selected, or older than the selected frame.")
