"""Configuring, building and installing, as a packager would."""

import os
import re

import pytest

from harness import BUILD, SOURCE, Target, build, run, run_gdb

# Or a make that runs the tests would pass its options on.
ENV = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}


def test_configure_names_the_missing_package(tmp_path):
    (tmp_path / "libunwind-ptrace.h").write_text("#error not installed\n")
    result = run(SOURCE / "configure", f"CPPFLAGS=-I{tmp_path}", cwd=tmp_path, check=False)
    assert result.returncode != 0 and "missing packages: libunwind-dev (on Fedora" in result.stderr


@pytest.mark.needs("gdb")
def test_out_of_tree_build_and_install(tmp_path, system_python):
    def make(*arguments):
        return run("make", "-j4", *arguments, cwd=tmp_path, env=ENV).stdout

    run(SOURCE / "configure", "--prefix=/opt/mf", "CFLAGS=-O0", cwd=tmp_path)
    root = tmp_path / "staged root"
    make("install", f"DESTDIR={root}")
    assert " -c " not in make("-n")
    rebuilt = make("-n", "-W", SOURCE / "remote/unwind/rule.h")
    assert "-o obj/remote/unwind/walker.o" in rebuilt
    assert "-o obj/remote/base/map.o" not in rebuilt

    with Target(build("stacks", "stacks.c", "-pthread"), "plain", "poll").wait_until_blocked() as target:
        assert "never_returns" in run(root / "opt/mf/bin/pstack-mixed", target.pid).stdout
    with system_python.start("deep.py", 1, "poll", "main") as target:
        _, backtrace = run_gdb("gdb", ["-p", target.pid], f"source {root}/opt/mf/share/mixedframes/mixedframes", "bt",
                               plugin=False)
        assert "[py] descend" in backtrace
    exported = run("nm", "-D", "--defined-only", "-j", root / "opt/mf/lib/libmixedframes.so").stdout.split()
    declared = re.findall(r"\b(mf_\w+)\(", (root / "opt/mf/include/mixedframes.h").read_text())
    assert set(exported) == set(declared)

    make("uninstall", f"DESTDIR={root}")
    assert not [path for path in root.rglob("*") if not path.is_dir()]


def test_demo():
    output = run("make", "-s", "demo", cwd=BUILD, env=ENV).stdout
    assert re.search(r"\$ pstack-mixed \d+\n(.*\n)+  py  .*serve.py", output)
    assert re.search(r"\$ poorman-sample .*\n(.*\n)+  py  .*score .*\n  c   tally_words .*\n  py  serve ", output)
