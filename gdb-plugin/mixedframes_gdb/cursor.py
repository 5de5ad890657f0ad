"""The selected line of a backtrace. GDB itself selects only the frame that a Python frame is shown on."""

from typing import Iterator, Optional, Tuple

import gdb

from .display import Shown, current_stack, interleave
from .session import Session
from .target import Target

Line = Shown[gdb.Frame]
Position = Tuple[int, int]  # the frame's level, and the line's ordinal on it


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
        self.chosen: Tuple[object, int] = (None, 0)

    def lines(self, target: Target) -> Iterator[Line]:
        return interleave(self.session, current_stack(target), own_frames(), lambda frame: frame)

    def context(self) -> object:
        return gdb.selected_thread().global_num, gdb.selected_frame().level(), self.session.resumptions

    def position(self) -> Position:
        """A frame that was selected by other means stands for its first line. A hidden one has none."""
        return gdb.selected_frame().level(), self.chosen[1] if self.chosen[0] == self.context() else 0

    def select(self, line: Line) -> None:
        """With GDB's command, which tells IDEs."""
        gdb.execute(f"select-frame level {line.frame.level()}")
        self.chosen = (self.context(), line.ordinal)

    def moved(self, target: Target, distance: int) -> Optional[Line]:
        """As far as it can go; None if that is nowhere."""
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
        """The selected one, or else the nearest that is older."""
        here = self.position()
        for line in self.lines(target):
            if position(line) >= here and line.extra and line.extra.file is not None:
                return line
        raise gdb.GdbError("No Python frame is selected, or older than the selected frame.")
