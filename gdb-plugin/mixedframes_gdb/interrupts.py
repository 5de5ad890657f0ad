"""Puts Ctrl-C off while it would do harm, and then gives it back to GDB.

Python raises KeyboardInterrupt wherever it happens to be, even on entry to a function, before any `try`. In a function
that GDB or ctypes calls back, the exception is printed and lost, and the function's work is left half done.
"""

import ctypes
import functools
import signal
import sys
from types import CodeType, FrameType
from typing import Any, Callable, List, Optional, Set, TypeVar, cast

import gdb

Function = TypeVar("Function", bound=Callable[..., Any])
SIGACTION_SIZE = 256  # more than any C library's struct sigaction
libc = ctypes.PyDLL(None)
uninterrupted_code: Set[CodeType] = set()
catching_code: Set[CodeType] = set()
is_pending = False
older_handlers: List[Callable[[int, Optional[FrameType]], Any]] = []


def uninterrupted(function: Function) -> Function:
    """Ctrl-C waits until the function has returned. It must not resume the program."""
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        # GDB's own functions look for the signal too.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return function(*arguments)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    uninterrupted_code.add(call.__code__)
    return cast(Function, call)


def catches_interrupt(function: Function) -> Function:
    """KeyboardInterrupt comes only out of the functions that this one calls, so a `try` around those catches all."""
    catching_code.add(function.__code__)
    return function


def must_wait(frame: Optional[FrameType]) -> bool:
    if frame and frame.f_code in catching_code:
        return True
    while frame:
        if frame.f_code in uninterrupted_code:
            return True
        # GDB 13 would drop the event that it is unwinding for, and leave the program half stopped.
        if frame.f_code.co_name == "_execute_unwinders" and (thread := gdb.selected_thread()) and thread.is_running():
            return True
        frame = frame.f_back
    return False


def raise_pending() -> None:
    global is_pending
    if is_pending and not must_wait(sys._getframe()):
        is_pending = False
        raise KeyboardInterrupt()


@uninterrupted
def give_back() -> None:
    global is_pending
    if is_pending:
        is_pending = False
        # No Python code may run after the signal, or that code would get it.
        gdb.post_event(functools.partial(libc["raise"], signal.SIGINT))


def on_signal(number: int, frame: Optional[FrameType]) -> None:
    global is_pending
    if must_wait(frame):
        is_pending = True
        gdb.post_event(give_back)
    else:
        older_handlers[-1](number, frame)


@uninterrupted
def set_handler(handler: Callable[[int, Optional[FrameType]], Any]) -> None:
    """Sets only Python's handler. The process keeps GDB's, which tells Python of the signal when Python is running."""
    action = ctypes.create_string_buffer(SIGACTION_SIZE)
    libc.sigaction(signal.SIGINT, None, action)
    signal.signal(signal.SIGINT, handler)
    libc.sigaction(signal.SIGINT, action, None)


def switch(is_on: bool) -> None:
    present = signal.getsignal(signal.SIGINT)
    if is_on and callable(present) and not older_handlers:
        older_handlers.append(present)
        set_handler(on_signal)
    elif not is_on and present is on_signal:
        set_handler(older_handlers[-1])
        older_handlers.clear()
