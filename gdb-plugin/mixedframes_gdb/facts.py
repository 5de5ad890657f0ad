"""What GDB knows of the selected inferior, in the form that the library asks for."""

import os
import re
import struct
import tempfile
from pathlib import Path
from typing import Dict, Iterator, List, Optional

import gdb

from . import cpu

AT_ENTRY, AT_SYSINFO_EHDR = 9, 33
REMOTE_PREFIX = "target:"

# A row of "info proc mappings": start, end, size, offset, rights (which a core's mappings lack), and path.
MAPPING = re.compile(r"^ *0x(\w+) +0x(\w+) +0x\w+ +0x(\w+) *(?:([r-][w-][x-][ps])(?: +|$))?(.*?) *$", re.M)
CORE_SEGMENT = re.compile(r"0x(\w+)->0x(\w+) at \w+: load\w+ (.*)")
# A row of "info files" for a section of the program or of `add-symbol-file`. A core's segments have no dot.
SECTION = re.compile(r"^\s0x(\w+) - 0x(\w+) is \.\S+(?: in (.*))?$", re.M)


def ask(command: str) -> str:
    return gdb.execute(command, to_string=True) or ""


def sections_outside_libraries() -> List[range]:
    return [range(int(start, 16), int(end, 16)) for start, end, file in SECTION.findall(ask("info files"))
            if not file or not gdb.solib_name(int(start, 16))]


def stem(path: str) -> str:
    return re.split(r"[-.\d]", os.path.basename(path))[0]


class Facts:
    def __init__(self, inferior: gdb.Inferior) -> None:
        self.inferior = inferior
        self.pid = inferior.pid
        self.kind: str = getattr(inferior.connection, "type", "")  # type: ignore[attr-defined]
        self.is_local = self.kind == "native"
        self.is_remote = self.kind in ("remote", "extended-remote")
        self.downloads: Optional["tempfile.TemporaryDirectory[str]"] = None

    def auxiliary_vector(self) -> Dict[int, int]:
        if self.is_local:
            entries = struct.iter_unpack(cpu.WORD_FORMAT * 2, Path(f"/proc/{self.pid}/auxv").read_bytes())
            return {key: value for key, value in entries}
        rows = re.findall(r"^(\d+) .* (0x\w+)$", ask("info auxv"), re.M)
        return {int(key): int(value, 16) for key, value in rows}

    def mappings(self) -> bytes:
        # A main thread that has ended lists no mappings, so we read the selected thread's list.
        if self.is_local:
            return Path(f"/proc/{self.pid}/task/{gdb.selected_thread().ptid[1]}/maps").read_bytes()
        lines = [f"{start}-{end} {rights or '????'} {offset} 0:0 0 {path}"
                 for start, end, offset, rights, path in MAPPING.findall(ask("info proc mappings"))]
        if self.kind == "core":
            lines += [f"{start}-{end} r{'-' if 'READONLY' in flags else 'w'}{'x' if 'CODE' in flags else '-'}p 0 0:0 0"
                      for start, end, flags in CORE_SEGMENT.findall(ask("maint info sections"))]
        return os.fsencode("\n".join(lines))

    def local_places(self, path: str) -> Iterator[str]:
        if self.is_local:
            yield f"/proc/{self.pid}/root{path}" if path.startswith("/") else f"/proc/{self.pid}/cwd/{path}"
        sysroot = str(gdb.parameter("sysroot"))
        if sysroot and not sysroot.startswith(REMOTE_PREFIX):
            yield sysroot + path
        yield path

    def places(self, path: str) -> Iterator[str]:
        """Paths that may hold a copy of the target's file. The library checks each, and stops at the first match."""
        yield from self.local_places(path)
        # The user may have named the file with `file` or `set solib-search-path`.
        for objfile in gdb.objfiles():
            if objfile.filename and stem(objfile.filename) == stem(path):
                yield objfile.filename
        program = self.inferior.progspace.filename
        if program and ".so" not in os.path.basename(path):
            yield program
        if self.is_remote and not re.search(r'["\\\n]', path):
            self.downloads = self.downloads or tempfile.TemporaryDirectory(prefix="mixedframes-")
            descriptor, copy = tempfile.mkstemp(dir=self.downloads.name)
            os.close(descriptor)
            try:
                ask(f'remote get "{path}" "{copy}"')
            except gdb.error:
                return
            yield copy
