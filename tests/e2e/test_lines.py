"""Our reading of DWARF's line programs."""

import sys

import pytest

from harness import PSTACK, TOOLS, Target, build, line_of, main_thread, run

pytestmark = pytest.mark.needs("gcc", "clang", "ld.lld", "ld.gold")


def assert_lines_equal_libdws(path, step, at_least, may_be_unread=False):
    *differences, compared = run(TOOLS / "line_rows", path, step).stdout.splitlines()
    if may_be_unread and sum(line.endswith(", not :0") for line in differences) == int(compared) > 0:
        pytest.skip("this libdw finds no line at all, so there is nothing to compare with")
    assert differences == [] and int(compared) >= at_least


@pytest.mark.parametrize("command", [
    "gcc -gdwarf-2", "gcc -gdwarf-3", "gcc -gdwarf-4", "gcc -gdwarf-5", "gcc -g -gz", "gcc -g -gz=zlib-gnu",
    "gcc -g -flto", "gcc -g -gno-as-loc-support", "clang -gdwarf-4", "clang -gdwarf-5", "clang -g -gdwarf64",
    "clang -g -ffunction-sections -fuse-ld=lld"])
def test_every_address_has_the_line_that_libdw_gives(command):
    compiler, *flags = command.split()
    if "-gdwarf64" in flags and int(run(compiler, "-dumpversion").stdout.split(".")[0]) < 12:
        pytest.skip("-gdwarf64 came with clang 12")
    assert_lines_equal_libdws(build("stacks", "stacks.c", "-pthread", *flags, compiler=compiler), 1, 500,
                              may_be_unread="-gdwarf64" in flags)  # by the libdw of Debian 13 and sid


@pytest.mark.pythons("conda-3.13")
def test_lines_of_an_interpreter_built_with_lto(python):
    assert_lines_equal_libdws(python.path, 31, 50_000)


@pytest.mark.pythons("conda-3.13")
def test_a_huge_line_table_is_not_expanded(python):
    def peak_and_output(*options):
        script = ("import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]); "
                  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
        output = run(sys.executable, "-c", script, PSTACK, *options, target.pid).stdout
        return 1024 * int(output.split()[-1]), output

    with Target(python.path, "-c", "import time; print(flush=True); time.sleep(1e6)").wait_until_blocked() as target:
        (peak, output), (least, _) = peak_and_output(), peak_and_output("--python-only")
    assert "timemodule.c:" in output
    assert peak - least < 1.5 * python.path.stat().st_size


@pytest.mark.parametrize("command", ["gcc", "clang -fuse-ld=lld", "clang -fuse-ld=gold -fpatchable-function-entry=4,2"])
def test_code_that_the_linker_dropped_lends_no_lines(tmp_path, command):
    """Its rows start at address 0, or with gold at their offset in the section, and reach over the code that stays."""
    compiler, *flags = command.split()
    unused = tmp_path / "unused.h"
    unused.write_text("void unused(volatile int *number) {\n" + "*number += 1;\n" * 5000 + "}\n")
    path = build("stacks", "stacks.c", "-pthread", "-g", "-include", unused, "-ffunction-sections", "-Wl,--gc-sections",
                 *flags, compiler=compiler)
    with Target(path, "plain", "read").wait_until_blocked() as target:
        lines = {frame.get("function"): frame.get("line") for frame in main_thread(target)["frames"]}
    assert all(lines[name] == line_of("stacks.c", f"line: {name}") for name in ("inner", "outer", "main"))
