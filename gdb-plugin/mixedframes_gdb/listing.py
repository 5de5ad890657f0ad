"""Has GDB's own `list` show a selected Python frame, by making the frame's file GDB's current source file.

GDB lists only files that a symbol file names, so one is loaded the first time that a Python file is listed. It names
a copy of the source: the original may be in a container or in another encoding, and may hold control characters.
"""

import hashlib
import os
import re
import stat
import tempfile
from pathlib import Path
from typing import List, Optional

import gdb

from . import symbol_file
from .cursor import Cursor, has_stack
from .facts import ask
from .hooks import Hooks
from .messages import tell
from .source import read_source

LONGEST_NAME = 100  # of a copy, well within what file systems allow


def centre_on(file: Path, line: int) -> None:
    """Makes the next `list` show the lines around `line`. Of GDB's commands only a search does that, so this searches
    for anything from a neighbouring line, which the file must have."""
    neighbour, search = (line - 1, "forward-search") if line > 1 else (line + 1, "reverse-search")
    last_address = gdb.convenience_variable("_")
    ask(f"list '{file}':{neighbour},{neighbour}")
    ask(f"{search} ^")
    gdb.set_convenience_variable("_", last_address)


class Listing:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.directory: "Optional[tempfile.TemporaryDirectory[str]]" = None
        self.listed: object = None  # the selection that GDB's place in the source was last set for

    def loaded(self) -> List[str]:
        """Our symbol files in the selected inferior."""
        names = (str(objfile.filename) for objfile in gdb.objfiles())
        return [name for name in names if self.directory and name.startswith(self.directory.name + os.sep)]

    def load(self, file: str, lines: List[str]) -> Path:
        """Gives the path under which GDB now knows these lines."""
        if not self.directory:
            self.directory = tempfile.TemporaryDirectory(prefix="mixedframes-",
                                                         dir=os.path.realpath(tempfile.gettempdir()))
        text = "".join(line + "\n" for line in lines).encode(gdb.host_charset())
        digest = hashlib.blake2s(os.fsencode(file) + b"\0" + text, digest_size=8).hexdigest()
        name = re.sub(r"[^A-Za-z0-9_.-]|^\.|^$", "_", os.path.basename(file)[-LONGEST_NAME:])
        copy, symbols = Path(self.directory.name, digest, name), Path(self.directory.name, digest + ".debug")
        if not symbols.exists():
            copy.parent.mkdir(exist_ok=True)
            copy.unlink(missing_ok=True)  # left by an attempt that failed
            copy.write_bytes(text)
            copy.chmod(stat.S_IRUSR)  # `edit` opens the copy, where changes would be lost
            os.utime(copy, (0, 0))  # or GDB warns that the source is newer than the program
            symbols.write_bytes(symbol_file.naming(str(copy)))
        if str(symbols) not in self.loaded():
            frame = gdb.selected_frame()
            ask(f'add-symbol-file -readnow "{symbols}"')
            frame.select()  # new symbols make GDB forget the selection
        return copy

    def before_list(self) -> None:
        """Only the first `list` after a selection is steered, so that later ones go on from there."""
        if not has_stack() or self.listed == self.cursor.selection():
            return
        selected = self.cursor.selected_python()
        if not selected:
            return
        lines, complaint = read_source(selected.target, selected.file)
        self.listed = self.cursor.selection()
        if not lines:
            tell(f'{complaint or "the Python file is empty"}; "list" stays in its last file.')
            return
        if complaint:
            tell(complaint)
        lines += [""] * (len(lines) == 1)  # for centre_on()
        try:
            copy = self.load(selected.file, lines)
        except OSError as error:
            tell(f'cannot copy the Python file for "list": {error}; use "mixed list".')
            return
        centre_on(copy, min(max(1, selected.extra.line), len(lines)))

    def on_switch(self) -> None:
        # Removing a symbol file also deletes every `display` of the user's, which is the greater harm.
        if self.cursor.session.is_on or not self.loaded():
            return
        frame = gdb.selected_frame() if has_stack() else None
        if not re.search(r"^\d+:", ask("info display"), re.M):
            for name in self.loaded():
                ask(f'remove-symbol-file "{name}"')
        if frame:
            frame.select()
            ask(f"frame level {frame.level()}")  # takes GDB's place in the source back to the native frame


def install(cursor: Cursor, hooks: Hooks) -> None:
    listing = Listing(cursor)
    hooks.before("list", listing.before_list)
    cursor.session.switch_listeners.append(listing.on_switch)
