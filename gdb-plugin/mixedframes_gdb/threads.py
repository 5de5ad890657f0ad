"""All threads of the selected inferior as the library sees them: what each waits for, and the suspended tasks.

The wording follows pstack-mixed's, and tests/e2e/test_gdb_wording.py compares the two.
"""

import ctypes
import os
from typing import Dict, Iterator, List, Optional, Tuple

import gdb

from . import cpu, library
from .display import describe
from .registers import pack, read_registers
from .target import Target
from .text import text_of

NO_SYSCALL = -1
MIN_SHARED_NAME = 3  # bytes
UTF8_TAG, UTF8_CONTINUATION = 0xC0, 0x80


def describe_selected() -> library.HostThread:
    frame = gdb.newest_frame()
    try:
        syscall = int(frame.read_register(cpu.SYSCALL_NUMBER)) if cpu.SYSCALL_NUMBER else NO_SYSCALL
    except (gdb.error, ValueError):
        syscall = NO_SYSCALL
    return library.HostThread(gdb.selected_thread().ptid[1], pack(read_registers(frame)), syscall)


def dump(target: Target, wants: int = 0) -> library.Sample:
    """A dump of the threads that are stopped. It is valid until the library is next asked for a stack."""
    selected = gdb.selected_thread()
    frame = gdb.selected_frame()
    described = []
    try:
        for thread in target.inferior.threads():
            if thread.is_stopped():
                thread.switch()
                described.append(describe_selected())
    finally:
        selected.switch()
        frame.select()
    target.refresh()
    target.functions.mf_process_want(target.handle, wants)
    sample = ctypes.POINTER(library.Sample)()
    threads = (library.HostThread * len(described))(*described)
    target.check(target.functions.mf_host_dump(target.handle, threads, len(described), sample))
    return sample.contents


def quoted_name(names: List[Optional[bytes]]) -> str:
    """For a heading: the name if all `names` are equal, else their shared start and a star, or nothing."""
    first = names[0]
    if first is None:
        return ""
    if all(name == first for name in names):
        return f' "{text_of(first)}"'
    length = len(os.path.commonprefix([name or b"" for name in names]))
    while 0 < length < len(first) and first[length] & UTF8_TAG == UTF8_CONTINUATION:
        length -= 1
    return f' "{text_of(first[:length])}*"' if length >= MIN_SHARED_NAME else ""


def title(target: Target, thread: library.Thread) -> str:
    return f"{thread.tid}{quoted_name([target.functions.mf_process_thread_name(target.handle, thread.tid)])}"


def whereabouts(target: Target, thread: library.Thread) -> str:
    for site in thread.sites[:thread.depth]:
        frame = target.functions.mf_process_frame(target.handle, site).contents
        if frame.kind == library.FRAME_PYTHON or frame.language:
            return f" in {target.extra(site).function}"
    return ""


def holdings_and_wait(thread: library.Thread) -> Iterator[str]:
    if thread.gil == library.GIL_HELD:
        yield "holds the GIL"
    if thread.wait:
        yield text_of(thread.wait.contents.text)


def report_cycle(verdict: str, if_alone: str, threads: List[str]) -> Iterator[str]:
    yield f"{verdict}: " + (if_alone if len(threads) == 1 else f"{len(threads)} threads wait for each other")
    for thread in threads:
        yield f"  thread {thread}"
    yield ""


def report_probable_deadlocks(target: Target, sample: library.Sample) -> Iterator[str]:
    # Of a remote target the library knows only the stopped threads, and may take one of those for the only thread.
    if sample.thread_count == 1 < len(target.inferior.threads()):
        return
    for cycle in (pointer.contents for pointer in sample.probable_deadlocks[:sample.probable_deadlock_count]):
        members = (pointer.contents for pointer in cycle.members[:cycle.count])
        yield from report_cycle("Probable deadlock", "no other thread can end this wait",
                                [f"{member.tid} {text_of(member.text)}" for member in members])


def report(target: Target) -> Iterator[str]:
    sample = dump(target)
    if sample.collecting:
        yield "A garbage collection is in progress."
    if sample.abort_message:
        yield f"Abort message: {text_of(sample.abort_message)}"
    for deadlock in (pointer.contents for pointer in sample.deadlocks[:sample.deadlock_count]):
        threads = (pointer.contents for pointer in deadlock.threads[:deadlock.count])
        yield from report_cycle("Deadlock", "a thread waits for itself",
                                [f"{title(target, thread)} {' and '.join(holdings_and_wait(thread))}"
                                 for thread in threads])
    yield from report_probable_deadlocks(target, sample)
    by_tid = {pointer.contents.tid: pointer.contents for pointer in sample.threads[:sample.thread_count]}
    for own in sorted(target.inferior.threads(), key=lambda own: own.num):
        start = f"{'*' if own == gdb.selected_thread() else ' '} {own.num:<4} "
        if own.ptid[1] not in by_tid:
            yield f"{start}{own.ptid[1]}: not stopped"
            continue
        thread = by_tid[own.ptid[1]]
        state = f"blocked in {text_of(thread.syscall)}" if thread.syscall else "running"
        yield (f"{start}{title(target, thread)}{whereabouts(target, thread)}: " +
               ", ".join([state, *holdings_and_wait(thread)]))


def report_tasks(target: Target) -> Iterator[str]:
    sample = dump(target, library.WANT_TASKS)
    groups: Dict[Tuple[bytes, Tuple[int, ...]], List[Optional[bytes]]] = {}
    for task in (pointer.contents for pointer in sample.tasks[:sample.task_count]):
        groups.setdefault((task.kind, tuple(task.sites[:task.depth])), []).append(task.name)
    for (kind, sites), names in sorted(groups.items(), key=lambda group: -len(group[1])):
        noun = "greenlet" if kind == b"greenlet" else "task"
        yield (noun.title() if len(names) == 1 else f"{len(names)} {noun}s") + quoted_name(names)
        for site in sites:
            yield f"    {describe(target.extra(site))}"
    if not groups:
        yield "No suspended tasks or greenlets were found."
    for notice in target.notices():
        yield f"mixedframes: {notice}"
