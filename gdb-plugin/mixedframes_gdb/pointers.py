"""A pretty-printer for C pointers to Python objects. It prints the address and then the value, as GDB does a string."""

from typing import Any, Dict, Iterator, Optional, Tuple

import gdb

from . import cpu, values
from .facts import Facts
from .interrupts import uninterrupted
from .session import Session
from .target import Target

MAX_NESTING = 32  # of first members; debug information is untrusted too
ELLIPSIS = "..."
# By a type's name and size, as a gdb.Type has no hash. Listing the members for each pointer would slow every program.
VERDICTS: Dict[Tuple[str, int], bool] = {}


def members(structure: gdb.Type) -> Iterator[Any]:
    """A C++ class's static members have no position."""
    return (field for field in structure.fields() if hasattr(field, "bitpos"))


def begins_with_object(session: Session, structure: gdb.Type, depth: int = 0) -> bool:
    structure = structure.strip_typedefs()
    if structure.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) or depth > MAX_NESTING:
        return False
    # An empty base class shares its position with what follows it.
    firsts = [field for field in members(structure) if field.bitpos == 0]
    name = firsts[0].name if firsts else None
    return (session.functions.mf_host_is_object_header((structure.tag or "").encode(), (name or "").encode())
            or any(begins_with_object(session, field.type, depth + 1) for field in firsts))


def points_to_object(session: Session, pointer: gdb.Type) -> bool:
    pointer = pointer.strip_typedefs()
    if pointer.code != gdb.TYPE_CODE_PTR:
        return False
    structure = pointer.target()
    key = (str(structure), structure.sizeof)
    if key not in VERDICTS:
        VERDICTS[key] = begins_with_object(session, structure)
    return VERDICTS[key]


def print_options() -> Dict[str, Any]:
    """Those of the printing in progress. GDB 12 tells only the settings."""
    if hasattr(gdb, "print_options"):
        return dict(gdb.print_options())
    return {"max_elements": gdb.parameter("print elements"), "address": gdb.parameter("print address")}


class Printer:
    """An IDE expands a pointer that has a printer only by that printer's children, which "print" and "backtrace" would
    append to the text. Nothing tells a printer who is asking, but only those commands ask for the hint, and then for
    the text."""

    def __init__(self, pointer: gdb.Value, text: str) -> None:
        self._pointer = pointer
        self._text = text
        self._gave_hint = False
        self._is_for_ide: Optional[bool] = None  # until the text is asked for

    def display_hint(self) -> None:
        self._gave_hint = True

    def to_string(self) -> str:
        if self._is_for_ide is None:
            self._is_for_ide = not self._gave_hint
        return self._describe()

    def _describe(self) -> str:
        options = print_options()
        address = int(self._pointer) & cpu.WORD_MASK
        if options.get("format"):  # for a member of a structure; GDB formats a lone pointer without asking us
            return self._pointer.format_string(raw=True, format=options["format"])
        text, limit = self._text, options["max_elements"]
        if limit and len(text) > limit:
            text = text[:limit] + ELLIPSIS
        text = values.shorten(text) if options.get("summary") else text
        return f"{address:#x} {text}" if options["address"] else text

    def children(self) -> Iterator[Tuple[str, gdb.Value]]:
        if self._is_for_ide is None:  # GDB 13's MI never asks for the text of what has children
            yield "<value>", values.TEXTS.value_for(self._describe())
        if self._is_for_ide is not False:
            structure = self._pointer.dereference()
            for field in members(structure.type.strip_typedefs()):
                yield field.name or "<anonymous>", structure[field]


class Pointers:
    name = "mixedframes-objects"

    def __init__(self, session: Session) -> None:
        self.session = session
        self.enabled = True
        self.is_busy = False
        self.is_resumed = False  # until GDB has printed the next stop
        events: Any = gdb.events
        events.cont.connect(uninterrupted(lambda event: setattr(self, "is_resumed", True)))
        events.stop.connect(uninterrupted(lambda event: setattr(self, "is_resumed", False)))

    def target_while_resumed(self) -> Optional[Target]:
        """A remote target is refreshed through gdb.execute(), which would also run the commands of the breakpoint whose
        stop GDB is still printing."""
        inferior = gdb.selected_inferior()
        target = self.session.targets.get((inferior.num, inferior.pid))
        if target and target.handle and target.ran_python():
            return target
        if not Facts(inferior).is_local and any(point.commands for point in gdb.breakpoints()):
            return None
        return self.session.python_target()

    def text_at(self, address: int) -> Optional[str]:
        if self.is_resumed:
            target = self.target_while_resumed()
            return target.present_value(address) if target else None
        target = self.session.python_target()
        return target.value(address) if target else None

    def is_claimed(self, value: gdb.Value) -> bool:
        """GDB has asked the printers of files and programs already, and the global ones that are before this one."""
        later = gdb.pretty_printers[gdb.pretty_printers.index(self) + 1:]
        return any(getattr(other, "enabled", True) and other(value) is not None for other in later)

    def __call__(self, value: gdb.Value) -> Optional[Printer]:
        if self.is_busy:
            return None
        self.is_busy = True
        try:
            if not points_to_object(self.session, value.type) or not int(value) or self.is_claimed(value):
                return None
            text = self.text_at(int(value) & cpu.WORD_MASK)
            return None if text is None else Printer(value, text)
        except Exception:  # as for a value that was optimized out; GDB then prints the value, or the error, itself
            return None
        finally:
            self.is_busy = False


def install(session: Session) -> None:
    printer = Pointers(session)

    def register() -> None:
        if session.is_on:
            gdb.pretty_printers.append(printer)
        elif printer in gdb.pretty_printers:
            gdb.pretty_printers.remove(printer)

    session.follow_switch(register)
