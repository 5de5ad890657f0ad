"""The library's handle for one inferior."""

import ctypes
import itertools
import os
import struct
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Tuple

import gdb

from . import cpu, interrupts, library
from .facts import AT_ENTRY, AT_SYSINFO_EHDR, Facts
from .registers import RegisterValues, pack
from .stack import Extra, Machine, Stack
from .text import text_of


class Failure(Exception):
    """An error that the library returned."""


class Variable(NamedTuple):
    name: str
    value: str
    is_argument: bool


def take_error(functions: ctypes.PyDLL, error: int) -> str:
    message = text_of(functions.mf_error_message(error))
    functions.mf_error_free(error)
    return message


class Target:
    def __init__(self, functions: ctypes.PyDLL, inferior: gdb.Inferior, flags: int, logs: bool) -> None:
        self.functions = functions
        self.inferior = inferior
        self.facts = Facts(inferior)
        self.handle = ctypes.c_void_p()
        self.is_outdated = False
        self.stacks: Dict[Tuple[int, RegisterValues], Stack] = {}
        self.true_lines: Dict[int, int] = {}  # at this stop, of Python frames that have recorded another line
        self.extras: Dict[int, Extra] = {}
        self.frames: Dict[int, List[library.Frame]] = {}
        self.interruption: Optional[BaseException] = None
        self.answer = ctypes.create_string_buffer(0)
        vector = self.facts.auxiliary_vector()
        self.host = library.Host(inferior.pid, self.facts.is_local, vector.get(AT_ENTRY, 0),
                                 vector.get(AT_SYSINFO_EHDR, 0), None, library.READ(self.guarded(self.read)),
                                 library.LIST_MAPPINGS(self.guarded(self.list_mappings)),
                                 library.FIND_FILE(self.guarded(self.find_file)))
        self.check(functions.mf_host_open_with_flags(self.host, flags, self.handle))
        self.search_callback = library.SEARCH(self.guarded(self.search))
        if self.facts.is_remote:
            functions.mf_host_set_search(self.handle, self.search_callback)
        self.log_callback = library.WRITE_LOG(self.guarded(self.write_log))
        if logs:
            functions.mf_process_set_log(self.handle, self.log_callback, None)

    def close(self) -> None:
        self.functions.mf_process_close(self.handle)
        self.handle = ctypes.c_void_p()

    def guarded(self, callback: Callable[..., int]) -> Callable[..., int]:
        """ctypes would swallow a callback's exception, Ctrl-C included. So the exception is kept for check() to raise,
        and every later callback fails until the library returns."""
        @interrupts.catches_interrupt
        def call(_: None, *arguments: Any) -> int:
            try:
                interrupts.raise_pending()
                return 0 if self.interruption else callback(*arguments)
            except BaseException as error:
                self.interruption = error
                return 0
        return call

    def check(self, error: Optional[int]) -> None:
        message = take_error(self.functions, error) if error else None
        if self.interruption:
            self.close()  # the handle has seen reads fail, and would remember that memory as unreadable
            raise self.interruption
        if message:
            raise Failure(message)

    def read(self, address: int, buffer: int, size: int) -> int:
        try:
            ctypes.memmove(buffer, bytes(self.inferior.read_memory(address, size)), size)
        except (gdb.error, OverflowError):  # memory that a core lacks does not always give gdb.MemoryError
            return 0
        return library.HOST_OK

    def search(self, address: int, size: int, word: int) -> int:
        return self.inferior.search_memory(address, size, struct.pack(cpu.WORD_FORMAT, word)) or 0

    def write_log(self, line: bytes) -> int:
        gdb.write(f"mixedframes: debug: process {self.host.pid} at {text_of(line)}\n", gdb.STDLOG)
        return 0

    def give(self, text: bytes) -> int:
        """The address of a copy of `text`, which lives until the next call."""
        self.answer = ctypes.create_string_buffer(text)
        return ctypes.addressof(self.answer)

    def list_mappings(self) -> int:
        return self.give(self.facts.mappings())

    def find_file(self, path: bytes, attempt: int) -> int:
        place = next(itertools.islice(self.facts.places(os.fsdecode(path)), attempt, None), None)
        return 0 if place is None else self.give(os.fsencode(place))

    def outdate(self) -> None:
        self.is_outdated = True
        self.stacks.clear()

    def refresh(self) -> None:
        if self.is_outdated:
            self.check(self.functions.mf_host_refresh(self.handle))
            self.is_outdated = False

    def has_runtime(self) -> bool:
        self.refresh()
        return bool(self.functions.mf_process_runtime(self.handle, 0))

    def ran_python(self) -> bool:
        """As of the last refresh."""
        first = self.functions.mf_process_runtime(self.handle, 0)
        return bool(first) and not first.contents.language

    def notices(self) -> List[str]:
        texts = []
        while text := self.functions.mf_process_next_notice(self.handle):
            texts.append(text_of(text))
        return texts

    def frames_at(self, site: int) -> List[library.Frame]:
        """Innermost first."""
        if site not in self.frames:
            frames = [self.functions.mf_process_frame(self.handle, site).contents]
            self.check(None)
            while frames[-1].inlined_into:
                frames.append(library.Frame.from_address(frames[-1].inlined_into))
            self.frames[site] = frames
        return self.frames[site]

    def name_of(self, site: int) -> Optional[str]:
        name = self.frames_at(site)[0].function
        return text_of(name) if name else None

    def extra(self, site: int) -> Extra:
        if site not in self.extras:
            frame = self.frames_at(site)[0]
            named = frame.readable if frame.readable.function else frame
            self.extras[site] = Extra(text_of(frame.reason or named.function),
                                      None if frame.reason else os.fsdecode(named.file or b""), named.line,
                                      bool(frame.flags & library.FRAME_LINE_APPROXIMATE))
        return self.extras[site]

    def variables(self, extra: Extra, arguments_only: bool = False) -> List[Variable]:
        self.refresh()
        found = []
        address = self.functions.mf_host_locals(self.handle, extra.python_frame, arguments_only)
        self.check(None)
        while address:
            variable = library.Variable.from_address(address)
            found.append(Variable(text_of(variable.name), text_of(variable.value), variable.is_argument))
            address = variable.next
        return found

    def value(self, address: int) -> Optional[str]:
        """None if no live object is there."""
        self.refresh()
        return self.cached_value(address)

    def present_value(self, address: int) -> Optional[str]:
        """As value(), for an inferior that may have run without GDB's telling us. It executes no command."""
        self.functions.mf_host_forget_values(self.handle)
        return self.cached_value(address)

    def cached_value(self, address: int) -> Optional[str]:
        text = self.functions.mf_host_value(self.handle, address)
        self.check(None)
        return None if text is None else text_of(text)

    def evaluate(self, extra: Extra, expression: str) -> Optional[str]:
        """None if the expression begins with no name that the frame sees."""
        self.refresh()
        text = ctypes.c_char_p()
        self.check(self.functions.mf_host_evaluate(self.handle, extra.python_frame, expression.encode(), text))
        return None if text.value is None else text_of(text.value)

    def follow(self, address: int, expression: str, path_start: int) -> str:
        self.refresh()
        text = ctypes.c_char_p()
        self.check(self.functions.mf_host_follow(self.handle, address, expression.encode(), path_start, text))
        return text_of(text.value)

    def convert(self, walked: library.HostStack) -> Stack:
        stack = Stack({}, [], [], walked.is_coroutine, [], {})
        for position, pointer in enumerate(walked.frames[:walked.depth]):
            frame = pointer.contents
            kind = frame.kind
            stack.sites.append((frame.site, frame.hidden))
            if kind == library.FRAME_PYTHON:
                extra = self.extra(frame.site)
                stack.extras.append(extra._replace(python_frame=frame.python_frame, position=position,
                                                   line=self.true_lines.get(frame.python_frame, extra.line)))
            elif kind == library.FRAME_GAP:
                stack.extras.append(self.extra(frame.site)._replace(is_native_gap=not frame.sp, position=position))
            else:
                caller = library.Registers.from_buffer_copy(frame.caller.contents) if frame.caller else None
                stack.by_sp.setdefault(frame.sp, []).append(Machine(
                    frame.pc, frame.hidden, len(stack.hidden), len(stack.extras), frame.site, kind == library.FRAME_JIT,
                    caller, position))
                stack.hidden.append(frame.hidden)
        return stack

    def stack(self, values: RegisterValues) -> Stack:
        """The stack of the selected thread, whose innermost frame has these registers."""
        key = (gdb.selected_thread().ptid[1], values)
        if key not in self.stacks:
            self.refresh()
            walked = ctypes.POINTER(library.HostStack)()
            self.check(self.functions.mf_host_walk(self.handle, key[0], pack(values), walked))
            self.stacks[key] = self.convert(walked.contents)
        return self.stacks[key]
