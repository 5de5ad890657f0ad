"""tests/structure.py, which `make lint` runs, finds each kind of fault."""

import sys

import pytest

from harness import SOURCE, run

SOUND = {
    "remote/base/map.h": "",
    "remote/target/code.h": '#include "base/map.h"',
    "remote/target/x86_64/code.c": '#include "target/code.h"\n#define LOAD "48 8b 05" // into %rax',
    "remote/target/aarch64/code.c": '#include "target/code.h"\n// into x30',
    "remote/target/scan.c": '#include "target/code.h"\n// a trip through strips',
    "gdb-plugin/mixedframes_gdb/first.py": "from . import second",
    "gdb-plugin/mixedframes_gdb/second.py": "",
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return run(sys.executable, SOURCE / "tests/structure.py", root, check=False)


def test_a_sound_tree_passes(tmp_path):
    result = check(tmp_path, SOUND)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("name, text, complaint", [
    ("remote/base/map.c", '#include "target/scan.h"', "in no lower layer"),
    ("remote/unwind/walk.c", '#include "runtime/set.h"', "in no lower layer"),
    ("remote/stray/walk.c", "", "in no layer"),
    ("remote/target/x86_64/code.c", '#include "target/scan.h"', "a circle"),
    ("gdb-plugin/mixedframes_gdb/second.py", "from .first import name", "a circle"),
    ("remote/target/scan.c", "value[MF_RSP]", "a register"),
    ("gdb-plugin/mixedframes_gdb/second.py", 'read("r12")', "a register"),
    ("remote/target/scan.c", '"48 8b .. .."', "a byte pattern"),
    ("remote/target/scan.c", "EM_X86_64", "the CPU's name"),
    ("remote/target/scan.c", "EM_AARCH64", "the CPU's name"),
    ("remote/target/scan.c", "value[MF_X30]", "a register"),
    ("remote/target/scan.c", "MF_DESCRIPTOR_GLIBC_TID = 720", "an offset"),
    ("remote/target/scan.c", "bytes = malloc(size);", "not counted"),
])
def test_a_fault_is_named(tmp_path, name, text, complaint):
    result = check(tmp_path, {**SOUND, name: text})
    assert result.returncode == 1 and complaint in result.stderr
