"""Places the library's Python frames and gaps among GDB's frames. The two stacks are matched by stack pointers."""

from typing import Callable, Generic, Iterable, Iterator, List, Optional, TypeVar

import gdb

from . import library
from .messages import tell
from .registers import read_registers
from .session import Session
from .stack import Extra, Machine, Stack
from .target import Target
from .text import escape
from .view import Look, Looks, look_of

Item = TypeVar("Item")
END_OF_FRAMES = Extra("GDB's backtrace ends here", None, 0, False)


class Shown(Generic[Item]):
    """One line of a backtrace: GDB's `frame` itself, or the Python frame or gap `extra`, which is shown on `frame`."""
    __slots__ = ("item", "frame", "extra", "ordinal", "site", "look")

    def __init__(self, item: Item, frame: gdb.Frame, extra: Optional[Extra], ordinal: int,
                 site: Optional[int] = None, look: Look = Look()) -> None:
        self.item = item
        self.frame = frame
        self.extra = extra
        self.ordinal = ordinal  # among the lines that are shown on `frame`
        self.site = site  # the library's site for `frame`, if GDB has no file for its code
        self.look = look


def current_stack(target: Target) -> Stack:
    stack = target.stack(read_registers(gdb.newest_frame()))
    for notice in target.notices():
        tell(notice)
    return stack


def look_among(looks: List[Look], frame: gdb.Frame) -> Look:
    """GDB and the library both make several frames of inlined calls. They are paired from the outermost."""
    inlined = 0
    outer: Optional[gdb.Frame] = frame
    while outer and outer.type() == gdb.INLINE_FRAME:
        inlined, outer = inlined + 1, outer.older()
    look = looks[-1 - inlined] if inlined < len(looks) else Look(looks[0].showing)
    # GDB may have debug information that the library has not found.
    return Look() if look.is_nameless and look.showing == library.FOLDED and frame.name() else look


def calls_in_language(target: Target, machine: Machine, looks: Looks) -> List[Look]:
    """What is shown of a frame that has a language, innermost first. GDB knows nothing of the calls inlined there."""
    if not machine.is_generated:
        return []
    calls = looks.get(machine.position) or [look_of(frame, library.SHOWN) for frame in target.frames_at(machine.site)]
    return [call for call in calls if call.language and call.showing == library.SHOWN]


def interleave(session: Session, target: Target, items: Iterable[Item],
               frame_of: Callable[[Item], gdb.Frame]) -> Iterator[Shown[Item]]:
    """The lines of a backtrace, innermost first. `items` are GDB's frames, or objects that `frame_of` unwraps."""
    stack = current_stack(target)
    looks = session.view.looks(target, stack)
    hides = not session.view.flags & library.ALL_FRAMES
    extras_done = ordinal = 0
    between_hidden = follows_folded = has_reached_base = False
    last: Optional[Item] = None

    def is_shown(extra: Extra) -> bool:
        return extra.position not in looks or looks[extra.position][0].showing == library.SHOWN

    for item in items:
        frame = frame_of(item)
        is_first, last, ordinal = last is None, item, 0
        # GDB infers a tail call's frame from debug information. The library sees only what is on the stack.
        if frame.type() == gdb.TAILCALL_FRAME:
            if not (hides and (between_hidden or has_reached_base) or follows_folded):
                yield Shown(item, frame, None, 0)
            continue
        machine = stack.machine_of(frame)
        is_base = stack.is_coroutine and machine is not None and machine.depth == len(stack.hidden) - 1
        if hides and has_reached_base and not is_base:
            return
        has_reached_base |= is_base
        extras_inside = machine.extras_inside if machine else 0
        # The innermost frame always gets a line. If the filter hides that frame, a Python frame can stand for it.
        if is_first and hides and machine and stack.starts_with_extra():
            extras_inside = max(extras_inside, 1)
        if extras_inside > extras_done:
            for extra in stack.extras[extras_done:extras_inside]:
                # GDB has got past this gap by itself.
                if not extra.is_native_gap and is_shown(extra):
                    yield Shown(item, frame, extra, ordinal)
                    ordinal += 1
            extras_done = extras_inside
        between_hidden = machine is not None and any(stack.hidden[machine.depth:machine.depth + 2])
        look = look_among(looks[machine.position], frame) if machine and machine.position in looks else Look()
        follows_folded = look.showing != library.SHOWN
        calls = calls_in_language(target, machine, looks) if machine and not (machine.is_hidden and hides) else []
        for call in calls:
            yield Shown(item, frame, None, ordinal, look=call)
            ordinal += 1
        if not (calls or machine and machine.is_hidden and hides or follows_folded) or (is_first and not ordinal):
            is_ours_to_name = machine and (machine.is_generated or not session.gdb_has_file_at(machine.pc))
            yield Shown(item, frame, None, ordinal, machine.site if machine and is_ours_to_name else None, look)
            ordinal += 1
        # Without the file, GDB cannot tell that the stack ends here, and would make up callers.
        if machine and stack.ends_with(machine) and not session.gdb_has_file_at(machine.pc):
            return

    # GDB's unwinding ended before it reached these frames, so they are shown on its last frame.
    rest = list(filter(is_shown, stack.extras[extras_done:]))
    if last is not None and not all(extra.is_native_gap for extra in rest):
        for ordinal, extra in enumerate(rest if rest[0].file is None else [END_OF_FRAMES, *rest], ordinal):
            yield Shown(last, frame_of(last), extra, ordinal)


def title(extra: Extra) -> str:
    return f"[gap] {extra.function}" if extra.file is None else f"[py] {extra.function}"


def describe_call(look: Look) -> str:
    """For a frame that has a language."""
    return look.title() + (f" at {look.file}" + f":{look.line}" * bool(look.line) if look.file else "")


def describe(extra: Extra, arguments: Optional[str] = None) -> str:
    text = title(extra) if arguments is None or extra.file is None else f"{title(extra)} ({arguments})"
    text += f" at {escape(extra.file)}" if extra.file else ""
    return text + (f":{'~' * extra.is_approximate}{extra.line}" if extra.line else "")
