"""GDB's names for x86-64 and its registers. Other modules get them through cpu.py, which says what each is for."""

from typing import Optional, Tuple

ARCHITECTURE = "i386:x86-64"
REGISTERS: Tuple[str, ...] = ("rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11", "r12",
                              "r13", "r14", "r15", "rip")
STACK_POINTER = "rsp"
PROGRAM_COUNTER = "rip"
THREAD_POINTER = "fs_base"
UNCHANGING_REGISTERS: Tuple[str, ...] = ()
SYSCALL_NUMBER: Optional[str] = "orig_rax"
DEBUG_REGISTERS = 4
WORD_FORMAT = "Q"
WORD_MASK = (1 << 64) - 1
ELF_MACHINE = 62  # EM_X86_64
