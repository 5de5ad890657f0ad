"""The CPU that the library is built for, under neutral names. No other module knows which CPU that is.

To add a CPU, write a module that defines every name below, and choose between the modules here.
"""

import os

if os.uname().machine == "aarch64":
    from .aarch64 import (ARCHITECTURE, DEBUG_REGISTERS, ELF_MACHINE, PROGRAM_COUNTER, REGISTERS, STACK_POINTER,
                          SYSCALL_NUMBER, THREAD_POINTER, UNCHANGING_REGISTERS, WORD_FORMAT, WORD_MASK)
else:
    from .x86_64 import (ARCHITECTURE, DEBUG_REGISTERS, ELF_MACHINE, PROGRAM_COUNTER, REGISTERS, STACK_POINTER,
                         SYSCALL_NUMBER, THREAD_POINTER, UNCHANGING_REGISTERS, WORD_FORMAT, WORD_MASK)

__all__ = [
    "ARCHITECTURE",  # how the name of a gdb.Architecture starts, if the library can read such an inferior
    "ELF_MACHINE",  # e_machine in an ELF header
    "REGISTERS",  # GDB's names for the values of struct mf_host_registers, in their order
    "STACK_POINTER",  # a name among REGISTERS
    "PROGRAM_COUNTER",  # a name among REGISTERS
    "THREAD_POINTER",  # the register that points to the thread's local storage
    "UNCHANGING_REGISTERS",  # others that all frames share, and that GDB needs to unwind; a target may lack them
    "SYSCALL_NUMBER",  # the register that tells which system call a stopped thread is in, if there is one
    "DEBUG_REGISTERS",  # how many hardware watchpoints we use at most
    "WORD_FORMAT",  # of a register or an address, for the struct module
    "WORD_MASK",  # makes a register's value unsigned
]
