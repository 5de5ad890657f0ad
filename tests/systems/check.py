"""Builds the project and runs the core of the suite in roots of other systems. `make check-systems` runs this."""

import argparse
import collections
import os
import re
import shlex
import shutil
import subprocess
import sys

import debian
from harness import BUILD, SOURCE
from matrix import CACHE

PACKAGES = """?essential mawk mount gcc g++ libc6-dev make libunwind-dev libdw-dev libelf-dev libiberty-dev liblzma-dev
    zlib1g-dev libzstd-dev liblz4-dev libncurses-dev libreadline-dev clang lld libbpf-dev libcmocka-dev libffi-dev
    libexpat1-dev gdb strace dwz xz-utils zstd lz4 python3-dev python3-pytest python3-pytest-xdist python3-pyte
    python3-jsonschema python3-gevent""".split()
# What the packages' install scripts would have linked.
ALTERNATIVES = {"awk": "mawk", "cc": "gcc", "c++": "g++"}
CORE_TESTS = [f"test_{name}.py" for name in """units native libunwind cpython recovery waits core values tasks
    harmless capture instants kernel_copy libraries lines gdb""".split()]
STATIC_TESTS = ["test_cpython.py", "test_waits.py", "test_launch.py", "test_top.py"]
SUMMARY = re.compile(r"(?P<passed>\d+) passed, (?P<failed>\d+) failed, (?P<skipped>\d+) skipped")
ONE_FAILURE = collections.Counter(failed=1)


def finish_root(root):
    for directory in "source", "build", "mnt", "proc", "sys", "dev", "tmp", "root":
        (root / directory).mkdir(exist_ok=True)
    for name, program in ALTERNATIVES.items():
        if not (root / "usr/bin" / name).is_symlink():
            (root / "usr/bin" / name).symlink_to(program)
    for name in "passwd", "group":
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    subprocess.run(["chroot", root, "/sbin/ldconfig"], check=True)
    subprocess.run(["chroot", root, "/bin/sh", "-c", "/usr/bin/python3 -m compileall -qq /usr/lib/python3*"])


class System:
    def __init__(self, release, options):
        self.release = release
        self.options = options
        self.root = CACHE / f"root-of-debian-{release}"
        self.build = BUILD / f"obj/systems/debian-{release}"

    def command(self, *words):
        return [SOURCE / "tests/systems/enter", self.root, SOURCE, self.build, *words]

    def make(self):
        self.build.mkdir(parents=True, exist_ok=True)
        script = f"{{ test -f Makefile || /source/configure -q; }} && make -s -j{self.options.jobs} CI=true all tools"
        return subprocess.run(self.command("sh", "-c", script)).returncode == 0

    def run_tests(self, programs, files, *flags):
        """`programs` is the directory, inside the root, whose bin/ is tested."""
        command = self.command(f"MIXEDFRAMES_BUILD={programs}", "PYTHONPATH=/source/tests", "PYTHONDONTWRITEBYTECODE=1",
                               "python3", "-m", "pytest", "-n", str(self.options.jobs), "--own-programs-only", *flags,
                               *(f"/source/tests/e2e/{file}" for file in files),
                               *shlex.split(self.options.pytest_flags))
        counts = ONE_FAILURE
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as pytest:
            for line in pytest.stdout:
                if summary := SUMMARY.fullmatch(line.strip()):
                    counts = collections.Counter({name: int(count) for name, count in summary.groupdict().items()})
                else:
                    print(line, end="", flush=True)
        return counts if pytest.returncode == 0 or counts["failed"] else counts + ONE_FAILURE

    def check_own_build(self):
        return self.run_tests("/build", self.options.tests.split() or CORE_TESTS) if self.make() else ONE_FAILURE

    def check_static_programs(self):
        shutil.copytree(BUILD / "static", self.build / "static-programs/bin", dirs_exist_ok=True)
        # The other tests need the library, or tools that are linked with it.
        return self.run_tests("/build/static-programs", self.options.tests.split() or STATIC_TESTS, "--short")


def check(system, parts):
    if not debian.provide(system.root, system.release, PACKAGES, finish_root):
        yield f"Debian {system.release}", ONE_FAILURE
        return
    for part, run_part in ("built", system.check_own_build), ("static", system.check_static_programs):
        if part in parts:
            print(f"== Debian {system.release}, {part}", flush=True)
            yield f"Debian {system.release}, {part}", run_part()


def describe(counts):
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in SUMMARY.groupindex)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", choices=list(debian.SUITES), required=True)
    parser.add_argument("--parts", nargs="+", choices=["built", "static"], required=True)
    parser.add_argument("--tests", default="", help="files of tests/e2e, in place of the usual ones")
    parser.add_argument("--pytest-flags", default="")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if os.geteuid() != 0:
        sys.exit("make check-systems needs root, to mount and enter the systems")
    results = [result for release in options.systems for result in check(System(release, options), options.parts)]
    for name, counts in results:
        print(f"{name}: {describe(counts)}")
    total = sum((counts for _, counts in results), collections.Counter())
    print(describe(total))
    sys.exit(total["failed"] > 0)


if __name__ == "__main__":
    main()
