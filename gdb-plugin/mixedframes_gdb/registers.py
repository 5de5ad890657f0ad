"""A frame's registers, as GDB gives them and as the library takes them."""

from typing import Dict, Optional, Tuple, Union

import gdb

from . import cpu, library

# The values of cpu.REGISTERS and then of cpu.THREAD_POINTER; None for a register that GDB cannot read.
RegisterValues = Tuple[Optional[int], ...]
AnyFrame = Union[gdb.Frame, gdb.PendingFrame]


def read_register(frame: AnyFrame, name: str) -> Optional[int]:
    try:
        return int(frame.read_register(name)) & cpu.WORD_MASK
    except (gdb.error, ValueError):
        return None


def read_registers(frame: AnyFrame) -> RegisterValues:
    return tuple(read_register(frame, name) for name in (*cpu.REGISTERS, cpu.THREAD_POINTER))


def pack(values: RegisterValues) -> library.Registers:
    registers = library.Registers(thread_pointer=values[-1] or 0)
    for number, value in enumerate(values[:-1]):
        registers.value[number] = value or 0
        registers.known |= (value is not None) << number
    return registers


def unpack(registers: library.Registers) -> Dict[str, int]:
    return {name: registers.value[number] for number, name in enumerate(cpu.REGISTERS) if registers.known >> number & 1}
