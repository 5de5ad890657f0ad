"""GDB's names for aarch64 and its registers. Other modules get them through cpu.py, which says what each is for."""

from typing import Optional, Tuple

ARCHITECTURE = "aarch64"
REGISTERS: Tuple[str, ...] = (*(f"x{number}" for number in range(31)), "sp", "pc")
STACK_POINTER = "sp"
PROGRAM_COUNTER = "pc"
THREAD_POINTER = "tpidr"
# The masks by which GDB strips a return address of its signature, and the length of a vector.
UNCHANGING_REGISTERS: Tuple[str, ...] = ("pauth_cmask", "pauth_dmask", "vg")
SYSCALL_NUMBER: Optional[str] = None
DEBUG_REGISTERS = 4  # a CPU may have from 2 to 16, and few have more than this
WORD_FORMAT = "Q"
WORD_MASK = (1 << 64) - 1
ELF_MACHINE = 183  # EM_AARCH64
