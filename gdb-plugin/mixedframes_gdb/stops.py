"""The stops that the library asks for, and how the user is told of them."""

from typing import NamedTuple, Optional

import gdb

from . import library
from .command import print_line
from .cursor import Cursor, Line
from .display import Shown, current_stack
from .target import Target
from .text import text_of


class Stop(NamedTuple):
    """A struct mf_control_stop."""
    kind: int
    text: str = ""
    breakpoint: int = 0
    python_frame: int = 0
    line: int = 0


def stop_of(stop: library.Stop) -> Optional[Stop]:
    return Stop(stop.kind, text_of(stop.text), stop.breakpoint, stop.python_frame, stop.line) if stop.kind else None


def line_of(cursor: Cursor, target: Target, stop: Stop) -> Line:
    target.true_lines = {stop.python_frame: stop.line} if stop.line else {}
    target.outdate()
    extras = current_stack(target).extras
    wanted = next((extra for extra in extras if extra.python_frame == stop.python_frame > 0), None)
    for line in cursor.lines(target):
        if not wanted or line.extra == wanted:
            return line
        if line.extra and line.extra.position > wanted.position:
            break
    # The view folds or hides this frame, as it does importlib's.
    frame = gdb.newest_frame()
    return Shown(frame, frame, wanted, 0)


def announce(cursor: Cursor, target: Target, stop: Stop, is_catch: bool) -> Line:
    """Selects the line that it prints."""
    if stop.breakpoint:
        gdb.write(f"\nPython {'catchpoint' if is_catch else 'breakpoint'} {stop.breakpoint}"
                  f"{', ' * is_catch}{stop.text}\n")
    elif stop.text:
        gdb.write(f"{stop.text}.\n")
    line = line_of(cursor, target, stop)
    cursor.select(line)
    print_line(target, line)
    gdb.execute("display")  # GDB shows none, as it has not printed the stop
    return line
