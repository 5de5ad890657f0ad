"""Checks the shape of the source tree that is given, as docs/architecture.md describes it. `make lint` runs this."""

import collections
import graphlib
import re
import sys
from pathlib import Path

# A folder includes only itself and folders of earlier rows.
LAYERS = {
    "remote": [["base"], ["arch"], ["target"], ["elf", "kernel", "source"], ["jit", "names", "values"],
               ["unwind", "runtime"], ["stack"], ["instant"], ["capture"], ["diagnose", "control"], ["process"]],
    "sampler": [["common"], ["profile", "dump"], ["analysis", "dumpfile", "merge"], ["formats", "shell"],
                ["saved", "top"], ["record"], ["pstack"]],
}
CPUS = "|".join(path.name for path in (Path(__file__).parents[1] / "remote/arch").iterdir() if path.is_dir())
# The files that choose the CPU, and the public header, whose comments say how a host numbers its registers.
MAY_NAME_THE_CPU = {"remote/arch/cpu.h", "remote/kernel/task.h", "gdb-plugin/mixedframes_gdb/cpu.py",
                    "remote/mixedframes.h"}
CPU_FACTS = {
    "the CPU's name": r"(?i)x86|amd64|i386|aarch64|arm64",
    "a register": r"(?i)(?<![a-z0-9])([re](ax|bx|cx|dx|si|di|bp|sp|ip)|r(8|9|1[0-5])|[fg]s_base|eflags|"
                  r"(?<!\\)x(8|1[679]|2[0-9]|30))(?![a-z0-9])",
    "a byte pattern": r'"([0-9a-f]{2}|\.\.)( ([0-9a-f]{2}|\.\.))+ ?"|(?i:modrm|endbr)',
    "the CPU's form of ptrace": r"user_regs_struct|PTRACE_GETREGS\b",
    "a system call that not every CPU has": r"SYS_(poll|select|epoll_wait|open|stat|lstat|access|pause|v?fork)\b",
    "an offset in a thread descriptor": r"DESCRIPTOR_(GLIBC|MUSL)\w+ (= )?\d",
}
UNCOUNTED_ALLOCATORS = "malloc|calloc|realloc|reallocarray|strn?dup|v?asprintf|open_memstream"


def sources(root):
    for top in "remote", "sampler", "gdb-plugin":
        for path in sorted((root / top).rglob("*")):
            if path.suffix in (".c", ".h", ".py"):
                yield path.relative_to(root), path.read_text()


def includes(path, text):
    """Of the project's own files, by their paths from the root."""
    if path.suffix == ".py":
        names = re.findall(r"^from \.(\w+) import", text, re.M)
        names += re.findall(r"\w+", " ".join(re.findall(r"^from \. import (.*)", text, re.M)))
        return [path.with_name(f"{name}.py") for name in names]
    return [Path(path.parts[0], name) for name in re.findall(r'^#include "(.*/.*)"', text, re.M)]


def unit_of(path):
    """A header and the file that implements it, for whichever CPU, are one unit."""
    return re.sub(f"/({CPUS})/", "/", str(path.with_suffix("")))


def layer_of(path):
    return next((number for number, row in enumerate(LAYERS[path.parts[0]]) if path.parts[1] in row), None)


def check_layers(path, text):
    if path.parts[0] not in LAYERS or len(path.parts) < 3:
        return
    if layer_of(path) is None:
        yield f"{path}: its folder is in no layer"
        return
    for included in includes(path, text):
        if included.parts[1] != path.parts[1] and not (layer_of(included) or 0) < layer_of(path):
            yield f"{path}: includes {included}, which is in no lower layer"


def check_cpu(path, text):
    if re.search(CPUS, str(path)) or str(path) in MAY_NAME_THE_CPU:
        return
    for number, line in enumerate(text.split("\n"), 1):
        for what, pattern in CPU_FACTS.items():
            if found := re.search(pattern, line):
                yield f"{path}:{number}: {what}, {found[0]}, belongs in a file or folder named for its CPU"


def check_allocations(path, text):
    if path.parts[0] == "remote" and path.parts[1] != "base":
        for found in re.finditer(rf"\b({UNCOUNTED_ALLOCATORS})\(", text):
            yield f"{path}: a failure of {found[1]} is not counted; use base/alloc.h"


def check_circles(files):
    graph = collections.defaultdict(set)
    for path, text in files:
        graph[unit_of(path)] |= {unit_of(included) for included in includes(path, text)} - {unit_of(path)}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "a circle of includes: " + " -> ".join(reversed(error.args[1]))


def faults(root):
    files = list(sources(root))
    for path, text in files:
        yield from check_layers(path, text)
        yield from check_cpu(path, text)
        yield from check_allocations(path, text)
    yield from check_circles(files)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
