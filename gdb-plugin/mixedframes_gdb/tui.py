"""The TUI's window "python", which takes the place of the source window while a Python frame is selected.

GDB's source window can mark only a line that has machine code, and a window can be exchanged only by changing layouts.
"""

import re
import unicodedata
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

import gdb

from .cursor import Cursor, has_stack
from .display import describe
from .facts import ask
from .source import read_source

WINDOW = "python"
LAYOUT = "mixed"
# GDB's layouts that show source, by their windows from the top, with the commands that bring each back.
OWN_LAYOUTS: Dict[Tuple[str, ...], List[str]] = {
    ("src", "status", "cmd"): ["layout src"],
    ("src", "asm", "status", "cmd"): ["layout split"],
    ("regs", "src", "status", "cmd"): ["layout src", "layout regs"],
}
REVERSE, PLAIN = "\x1b[7m", "\x1b[m"


class Page(NamedTuple):
    title: str = ""
    lines: List[str] = []
    marked: int = 0  # a line's number
    mark: str = ">"
    note: str = "No Python frame is selected."


def stacked_windows() -> Dict[str, int]:
    """The windows' heights, from the top. Empty if the TUI is off, or has windows side by side."""
    rows = re.findall(r"^(\S+) +(\d+) +(\d*)", ask("info win"), re.M)
    return {name: int(height) for name, height, _ in rows} if len({row[2] for row in rows}) == 1 else {}


def fit(text: str, columns: int) -> str:
    for index, character in enumerate(text):
        columns -= 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if columns < 0:
            return text[:index]
    return text


class Window:
    """GDB calls all these methods but show()."""

    def __init__(self, window: Any, page: Page) -> None:
        self.window = window
        self.page = page
        self.scrolled = self.left = 0

    def show(self, page: Page) -> None:
        self.page = page
        self.scrolled = self.left = 0
        self.render()

    def render(self) -> None:
        if not self.window.is_valid():
            return
        page, width = self.page, self.window.width - 1  # a full row would wrap
        rows = [fit(page.note, width)] if page.note else []
        height = max(0, self.window.height - len(rows))
        centred = page.marked - 1 - height // 2
        last_top = max(0, len(page.lines) - height)
        start = min(max(0, centred), last_top)
        top = min(max(0, start + self.scrolled), last_top)
        self.scrolled = top - start
        for number, text in enumerate(page.lines[top:top + height], top + 1):
            row = fit(f"{page.mark if number == page.marked else ' '}{number:6} {text[self.left:]}", width)
            rows.append(REVERSE + row + PLAIN if number == page.marked else row)
        self.window.title = fit(page.title, width - len("+-"))
        self.window.write("\n".join(rows), True)

    def vscroll(self, lines: int) -> None:
        self.scrolled += lines
        self.render()

    def hscroll(self, columns: int) -> None:
        self.left = max(0, self.left + columns)
        self.render()


class Follower:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.page = Page()
        self.window: Optional[Window] = None
        self.followed: object = None
        self.replaced: Tuple[str, ...] = ()  # the windows of the layout that ours stands in for

    def open_window(self, window: Any) -> Window:
        self.window = Window(window, self.page)
        self.followed = self.followed if self.replaced else None  # a layout of the user's needs a page
        return self.window

    def selected_page(self) -> Page:
        selected = self.cursor.selected_python()
        if not selected:
            return Page()
        lines, complaint = read_source(selected.target, selected.file)
        return Page(describe(selected.extra), lines or [], selected.extra.line,
                    "~" if selected.extra.is_approximate else ">", complaint)

    def swap_in(self, windows: Dict[str, int]) -> None:
        self.replaced = tuple(windows)
        ask(f"tui new-layout {LAYOUT} " + " ".join(f"{WINDOW if name == 'src' else name} {height * (name != 'status')}"
                                                   for name, height in windows.items()))
        gdb.execute(f"layout {LAYOUT}")

    def swap_out(self, windows: Dict[str, int]) -> None:
        for command in OWN_LAYOUTS[self.replaced]:
            gdb.execute(command)
        self.replaced = ()
        if stacked_windows().get("cmd") != windows["cmd"]:
            gdb.execute(f"winheight cmd {windows['cmd']}")
        # GDB cannot delete a layout, and `layout next` would come to this one.
        ask(f"tui new-layout {LAYOUT} src 2 status 0 cmd 1")

    def announce_frame(self) -> None:
        """After `frame`, GDB puts its source window back, unless it has heard that the selected frame has changed."""
        frame = gdb.selected_frame()
        (frame.newer() or frame.older() or frame).select()
        gdb.execute(f"select-frame level {frame.level()}")

    def follow(self) -> None:
        """Acts once for each selection, so a layout that the user then asks for stays."""
        windows = stacked_windows()
        if not windows and not (self.window and self.window.window.is_valid()):
            self.followed = None
            return
        selection = has_stack() and self.cursor.selection(), self.cursor.session.is_on
        if selection == self.followed:
            return
        self.page = self.selected_page()
        is_python = bool(self.page.title)
        if self.window:
            self.window.show(self.page)
        if tuple(windows) != tuple(WINDOW if name == "src" else name for name in self.replaced):
            self.replaced = ()
        if is_python and tuple(windows) in OWN_LAYOUTS:
            self.swap_in(windows)
        elif not is_python and self.replaced:
            self.swap_out(windows)
        if is_python:
            self.announce_frame()
        self.followed = selection

    def on_prompt(self) -> None:
        try:
            if self.cursor.session.is_on or self.replaced or self.page.title:
                self.follow()
        except Exception as error:
            self.cursor.session.complain(error)


def install(cursor: Cursor) -> None:
    if hasattr(gdb, "register_window_type"):  # a GDB can be built without the TUI
        follower = Follower(cursor)
        gdb.register_window_type(WINDOW, follower.open_window)  # type: ignore[arg-type]
        events: Any = gdb.events
        events.before_prompt.connect(follower.on_prompt)
