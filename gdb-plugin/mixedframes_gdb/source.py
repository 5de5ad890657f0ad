"""Source files. The library finds and decodes them; GDB's settings say where else a copy may be."""

import ctypes
import os
from typing import Iterator, List, NamedTuple, Optional

import gdb

from . import library
from .target import Failure, Target
from .text import escape, text_of


class Source(NamedTuple):
    lines: Optional[List[str]]  # None if the file cannot be read
    complaint: str = ""


def places(target: Target, file: str) -> Iterator[Optional[str]]:
    """None stands for the process's own file."""
    if target.facts.is_local or not os.path.isabs(file):
        yield None
    else:
        yield from target.facts.local_places(file)
    for directory in str(gdb.parameter("directories")).split(os.pathsep):
        if not directory.startswith("$"):
            yield os.path.join(directory, os.path.basename(file))


def read_from(target: Target, file: str, copy: Optional[str]) -> Source:
    result = ctypes.POINTER(library.Source)()
    try:
        target.check(target.functions.mf_process_read_source(target.handle, os.fsencode(file),
                                                             os.fsencode(copy) if copy else None, result))
        source = result.contents
        return Source([escape(line.decode(errors="surrogateescape")) for line in source.lines[:source.line_count]],
                      text_of(source.warning))
    except Failure as failure:
        return Source(None, str(failure))
    finally:
        target.functions.mf_source_free(result)


def read_source(target: Target, file: str) -> Source:
    """If no place has the file, the complaint is about the first."""
    if not file:
        return Source(None, "this frame has no source file")
    failures = []
    for place in places(target, file):
        source = read_from(target, file, place)
        if source.lines is not None:
            return source
        failures.append(source)
    return failures[0]
