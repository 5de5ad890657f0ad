"""GDB's breakpoints and watchpoints for the library's traps. They are internal, so the user does not see them.

GDB crashes if a breakpoint is deleted while GDB asks whether to stop at it. So a trap that is no longer wanted is
disabled at first, and deleted once the program has stopped.
"""

import contextlib
from typing import Callable, Dict, Iterable, List, NamedTuple, Optional, Tuple

import gdb

from . import cpu, library
from .interrupts import uninterrupted
from .runner import Runner

C_TYPES = {1: "char", 2: "short", 4: "int", 8: "long"}
# GDB slows down with each breakpoint, even a disabled one. The oldest of so many cannot be one that was just met.
MAX_IDLE = 32
HUSH = "suppress-cli-notifications"


class Wish(NamedTuple):
    """A struct mf_trap."""
    kind: int
    address: int
    size: int = 0
    symbol: Optional[bytes] = None


class Trap(gdb.Breakpoint):
    def __init__(self, wish: Wish, traps: "Traps") -> None:
        self.wish = wish
        self.traps = traps
        try:
            self.create(wish)
        except BaseException:
            if self.is_valid():  # GDB has made it, but could not insert it
                self.delete()
            raise

    def create(self, wish: Wish) -> None:
        if wish.kind == library.TRAP_SYMBOL:
            super().__init__((wish.symbol or b"").decode(), internal=True)
        elif wish.kind == library.TRAP_CODE:
            super().__init__(f"*{wish.address:#x}", internal=True)
        else:
            super().__init__(f"*({C_TYPES[wish.size]} *){wish.address:#x}", gdb.BP_WATCHPOINT,
                             gdb.WP_WRITE if wish.kind == library.TRAP_WRITE else gdb.WP_ACCESS, internal=True)

    def is_at_users_breakpoint(self) -> bool:
        return any(place.address == self.wish.address for own in gdb.breakpoints() if own.visible and own.enabled
                   for place in getattr(own, "locations", ()))

    @uninterrupted
    def stop(self) -> bool:
        if not self.traps.on_hit(self.wish):
            return False
        # At a silent breakpoint, MI would not tell an IDE which thread has stopped, or where.
        self.silent = self.is_at_users_breakpoint()
        if not self.silent:
            self.traps.hush(True)
        return True


class Traps:
    def __init__(self, runner: Runner, on_hit: Callable[[Wish], bool]) -> None:
        self.runner = runner
        self.on_hit = on_hit
        self.active: Dict[Wish, Trap] = {}
        self.idle: Dict[Wish, Trap] = {}  # the longest idle first
        self.probed: Tuple[object, int] = (None, 0)  # in what circumstances so many registers were free
        self.is_hushed = False

    @uninterrupted
    def hush(self, is_on: bool) -> None:
        """Keeps GDB from printing the stop at a trap."""
        needs_change = not gdb.parameter(HUSH) if is_on else self.is_hushed  # the user's own setting is kept
        if needs_change:
            gdb.set_parameter(HUSH, is_on)
            self.is_hushed = is_on

    def activate(self, wishes: List[Wish]) -> None:
        for wish in wishes:
            if wish in self.idle:
                self.idle[wish].enabled = True
                self.active[wish] = self.idle.pop(wish)
            else:
                self.active[wish] = Trap(wish, self)

    @uninterrupted
    def match(self, wishes: Iterable[Wish]) -> None:
        """May be called while GDB asks whether to stop."""
        wanted = dict.fromkeys(wishes)
        while len(self.idle) > MAX_IDLE:
            self.idle.pop(next(iter(self.idle))).delete()
        for wish in [wish for wish in self.active if wish not in wanted]:
            self.active[wish].enabled = False
            self.idle[wish] = self.active.pop(wish)
        new = [wish for wish in wanted if wish not in self.active]
        if new:
            # GDB reads an expression in the current language, and complains of functions that are not loaded yet.
            self.runner.run_quietly_in_c(lambda: self.activate(new))

    @uninterrupted
    def settle(self, wishes: Iterable[Wish]) -> None:
        """The same, but leaves nothing that is not wanted. GDB must not be asking whether to stop."""
        wanted = dict.fromkeys(wishes)
        for traps in self.idle, self.active:
            for wish in [wish for wish in traps if traps is self.idle or wish not in wanted]:
                traps.pop(wish).delete()
        self.match(wanted)

    @uninterrupted
    def count_free_registers(self, may_watch: Callable[[], bool]) -> int:
        """Those that the user's own watchpoints leave. GDB accepts any number, and fails only as it inserts them.
        May delete all traps."""
        hardware = (gdb.BP_HARDWARE_WATCHPOINT, gdb.BP_READ_WATCHPOINT, gdb.BP_ACCESS_WATCHPOINT,
                    gdb.BP_HARDWARE_BREAKPOINT)
        circumstances = (gdb.selected_inferior().pid, gdb.parameter("can-use-hw-watchpoints"),
                         [own.number for own in gdb.breakpoints() if own.enabled and own.type in hardware])
        if circumstances != self.probed[0]:
            self.settle([])
            self.probed = (circumstances, self.probe() if may_watch() else 0)
        return self.probed[1]

    def probe(self) -> int:
        # Any readable words will do.
        start = int(gdb.newest_frame().read_register(cpu.STACK_POINTER)) & cpu.WORD_MASK & -max(C_TYPES)
        wishes = [Wish(library.TRAP_ACCESS, start + index * max(C_TYPES), 1) for index in range(cpu.DEBUG_REGISTERS)]
        count = 0
        with contextlib.suppress(gdb.error):
            self.match(wishes)
            self.match([])
            with gdb.with_parameter("breakpoint always-inserted", True):
                try:
                    for count in range(len(wishes)):
                        self.match(wishes[:count + 1])
                    count = len(wishes)
                finally:
                    self.settle([])
        return count
