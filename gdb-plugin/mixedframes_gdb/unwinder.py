"""Unwinds the code that GDB has no file for: generated code, and a program that was started through ld.so.

Nothing here may ask for a gdb.Frame: while GDB unwinds, that would crash GDB.
"""

import struct
from typing import NamedTuple, Optional, Tuple

import gdb
import gdb.unwinder

from . import cpu
from .registers import RegisterValues, read_register, read_registers, unpack
from .session import Session


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class Unwinder(gdb.unwinder.Unwinder):  # type: ignore[name-defined, misc]
    def __init__(self, session: Session) -> None:
        super().__init__("mixedframes")
        self.session = session
        self.is_busy = False
        self.last_asked: Tuple[object, int] = (None, 0)
        self.innermost: RegisterValues = ()

    def note_innermost(self, frame: gdb.PendingFrame) -> None:
        """Keeps the registers of the thread's innermost frame, from which the library walks.

        GDB asks about a thread's frames innermost first. The first frame need not have level 0, as inlined calls have
        levels too.
        """
        walk, level = (gdb.selected_thread().ptid, self.session.resumptions), frame.level()
        if walk != self.last_asked[0] or level <= self.last_asked[1]:
            self.innermost = read_registers(frame)
        self.last_asked = (walk, level)

    def unwind(self, frame: gdb.PendingFrame) -> Optional[gdb.UnwindInfo]:
        self.note_innermost(frame)
        pc = int(frame.read_register(cpu.PROGRAM_COUNTER)) & cpu.WORD_MASK
        target = None if self.session.gdb_has_file_at(pc) else self.session.target()
        if not target or not target.has_runtime():
            return None
        machine = target.stack(self.innermost).machine_of(frame)
        if not machine or machine.pc != pc or not machine.caller:
            return None
        caller = unpack(machine.caller)

        def value(name: str, number: int) -> gdb.Value:
            return gdb.Value(struct.pack(cpu.WORD_FORMAT, number), frame.read_register(name).type)  # type: ignore

        # A frame's id must not change while the frame lives. The caller's stack pointer and pc do not.
        info = frame.create_unwind_info(FrameId(value(cpu.STACK_POINTER, caller[cpu.STACK_POINTER]),
                                                value(cpu.PROGRAM_COUNTER, caller[cpu.PROGRAM_COUNTER])))
        unchanging = ((name, read_register(frame, name)) for name in cpu.UNCHANGING_REGISTERS)
        for name, number in (*caller.items(), *unchanging, (cpu.THREAD_POINTER, self.innermost[-1])):
            if number is not None:
                info.add_saved_register(name, value(name, number))
        return info

    def __call__(self, frame: gdb.PendingFrame) -> Optional[gdb.UnwindInfo]:
        if self.is_busy or not self.session.is_on:
            return None
        self.is_busy = True
        try:
            return self.unwind(frame)
        except (gdb.error, ValueError):  # the frame lacks a register, or is of another architecture
            return None
        except Exception as error:
            self.session.complain(error)
            return None
        finally:
            self.is_busy = False


def install(session: Session) -> None:
    unwinder = Unwinder(session)

    def register() -> None:
        if session.is_on:
            gdb.unwinder.register_unwinder(None, unwinder, replace=True)
        elif unwinder in gdb.frame_unwinders:  # type: ignore[attr-defined]
            gdb.frame_unwinders.remove(unwinder)  # type: ignore[attr-defined]

    session.follow_switch(register)
