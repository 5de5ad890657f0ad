"""The library's stack of one thread, arranged so that GDB's frames can be found in it."""

import itertools
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

from . import cpu, library
from .registers import AnyFrame, read_register


class Extra(NamedTuple):
    """A frame that GDB does not have: a Python frame, or a gap if `file` is None."""
    function: str
    file: Optional[str]
    line: int
    is_approximate: bool
    is_native_gap: bool = False
    python_frame: int = 0
    position: int = -1  # among the stack's sites


class Machine(NamedTuple):
    """A frame of native or generated code, which GDB has too."""
    pc: int
    is_hidden: bool
    depth: int  # how many machine frames are younger
    extras_inside: int  # how many extra frames are younger
    site: int
    is_generated: bool
    caller: Optional[library.Registers]  # unless they are a guess
    position: int  # among the stack's sites


class Stack(NamedTuple):
    by_sp: Dict[int, List[Machine]]  # innermost first
    hidden: List[bool]  # whether the filter hides each machine frame, by depth
    extras: List[Extra]  # innermost first
    is_coroutine: bool  # so the frames that GDB finds beyond the last are other coroutines'
    sites: List[Tuple[int, bool]]  # of all frames, innermost first, with whether the filter hides each
    looks: Dict[object, Any]  # what each view has made of the stack

    def machine_of(self, frame: AnyFrame) -> Optional[Machine]:
        """Where a call pushes nothing, a function that has made no frame has its caller's sp. The pc then decides."""
        sp = read_register(frame, cpu.STACK_POINTER)
        if sp is None or sp not in self.by_sp:
            return None
        *younger, oldest = self.by_sp[sp]
        return next((each for each in younger if each.pc == read_register(frame, cpu.PROGRAM_COUNTER)), oldest)

    def ends_with(self, machine: Machine) -> bool:
        return machine.depth == len(self.hidden) - 1 and machine.extras_inside == len(self.extras)

    def starts_with_extra(self) -> bool:
        younger = itertools.takewhile(lambda machine: not machine.extras_inside, itertools.chain(*self.by_sp.values()))
        return bool(self.extras) and all(machine.is_hidden for machine in younger)
