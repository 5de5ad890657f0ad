"""Where a step from Python can enter native code, compared with GDB's `break FUNCTION`."""

import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, CPU, build, run, run_gdb

FUNCTIONS = ["own_method", "own_export", "PyInit_entries", "own_helper", "__pyx_pf_own_body"]
# GCC for Arm would move an instruction of the inlined body ahead of its first statement, and GDB 13 breaks there.
IN_ORDER = ["-fno-schedule-insns", "-fno-schedule-insns2"] * (CPU == "aarch64")


def extension(python, compiler, *flags):
    return build("entries.so", "entries.c", "-shared", "-fPIC", f"-I{python.include}", *flags, compiler=compiler)


def ask(target, limit, *addresses):
    left_out, entries, *verdicts = run(BUILD / "obj/tests/tools/native_entries", target.pid, limit,
                                       *addresses).stdout.splitlines()
    return int(left_out), [int(entry, 16) for entry in entries.split()], verdicts


def base_of(target, library):
    return next(int(line.split("-")[0], 16) for line in target.proc("maps").splitlines() if line.endswith(str(library)))


def breakpoints(gdb, library):
    """The file's own address for each of FUNCTIONS."""
    answers = run_gdb(gdb, [library], *(f"break {name}" for name in FUNCTIONS), plugin=False)
    return [int(re.match(r"Breakpoint \d+ at (0x\w+): file ", answer)[1], 16) for answer in answers]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0"), ("g++", "-O2"),
    *(pytest.param(*case, marks=pytest.mark.slow) for case in [
        ("gcc", "-O2"), ("g++", "-O0"), ("gcc", "-O0 -fstack-protector-all -gdwarf-4"), ("gcc", "-O2 -flto"),
        ("clang", "-O0"), ("clang", "-O2")])])
def test_entries_are_where_gdb_breaks(compiler, flags, load_python):
    python = load_python("conda-3.12")  # it has debug information, as have its modules and libraries
    library = extension(python, compiler, "-g", *IN_ORDER, *flags.split())
    with python.start("entries.py", library, path=library.parent) as target:
        base = base_of(target, library)
        assert ask(target, 100) == (0, sorted(base + address for address in breakpoints("gdb", library)), [])


def test_limit_and_whose_code(load_python, tmp_path):
    python = load_python("conda-3.12")
    own = extension(python, "gcc", "-g", "-O0")
    installed, stripped = tmp_path / "site-packages/entries.so", tmp_path / "stripped.so"
    installed.parent.mkdir()
    shutil.copy(own, installed)
    run("objcopy", "--only-keep-debug", own, installed.with_suffix(".debug"))
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={installed.with_suffix('.debug')}", installed)
    run("objcopy", "--strip-all", own, stripped)
    (standard,) = Path(python.config["DESTSHARED"]).glob("zlib.*.so")
    with python.start("entries.py", own, installed, stripped, path=own.parent) as target:
        offsets = breakpoints("gdb", own)
        ranked = [base_of(target, library) + offset for library in (own, installed) for offset in offsets]
        for limit in 0, 1, 3, 5, 6, 10:
            assert ask(target, limit) == (10 - limit, sorted(ranked[:limit]), [])

        expected = {f"{own}:own_export": "1 1", f"{installed}:own_export": "1 1", f"{stripped}:own_export": "1 0",
                    ":PyObject_Size": "0 0", ":getpid": "0 0", f"{standard}:PyInit_zlib": "0 0",
                    f"{standard}:crc32": "0 0", "libbz2.so.1.0:BZ2_bzCompress": "0 0"}
        assert ask(target, 0, *map(target.ask, expected))[2] == list(expected.values())
