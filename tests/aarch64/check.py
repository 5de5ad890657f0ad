"""Cross-builds the project for aarch64, and runs the suite in guests under qemu. `make check-aarch64` runs this."""

import argparse
import collections
import concurrent.futures
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading

import compilers
import supplies
from counts import ONE_FAILURE, describe, read_counts
from guests import ARM_BUILD, GUESTS
from harness import MAKE_ENV, SOURCE

HOST_PACKAGES = {"qemu-system-aarch64": "qemu-system-arm", "cpio": "cpio", "clang": "clang", "ld.lld": "lld",
                 f"{compilers.TRIPLET}-gcc": f"gcc-{compilers.TRIPLET}",
                 f"{compilers.TRIPLET}-g++": f"g++-{compilers.TRIPLET}"}
SAMPLES = {"--short": "short.txt", "--few": "few.txt"}
# The others differ from these only in their kernel or their CPUs, so they run the short list unless they are named.
# The guest with pages of 64 kB also needs a kernel to be built.
MAIN_GUESTS = "12", "13"
# The source is read-only there, and pytest would otherwise rewrite every test's assertions at each boot.
RUN_PYTEST = "import pytest, sys; sys.pycache_prefix = '/build/bytecode'; sys.exit(pytest.main())"
printing = threading.Lock()


def cross_build(options):
    ARM_BUILD.mkdir(parents=True, exist_ok=True)
    compiler = shlex.join([*compilers.command_for("gcc"), *compilers.root_flags(supplies.SYSROOT)])
    configure = [SOURCE / "configure", "-q", f"--host={compilers.TRIPLET}", "--with-bpf", f"CC={compiler}",
                 f"LDFLAGS={shlex.join(compilers.link_flags(supplies.SYSROOT))}"]
    commands = [] if (ARM_BUILD / "Makefile").exists() else [configure]
    tests_static = any(re.match(r"/source/tests/e2e/($|test_static\.py)", word) for word in pytest_arguments(options))
    commands.append(["make", "-s", f"-j{options.jobs}", "all", "test-programs", *["wheel"] * tests_static])
    return all(subprocess.run(command, cwd=ARM_BUILD, env=MAKE_ENV).returncode == 0 for command in commands)


def listed_tests(name):
    return [line for line in (supplies.HERE / name).read_text().split("\n") if line and not line.startswith("#")]


def pytest_arguments(options, guest=MAIN_GUESTS[0]):
    tests = options.tests.split()
    for flag, name in SAMPLES.items():
        if flag in options.pytest_flags and not tests:
            tests = listed_tests(name)
    if not (tests or options.guests or "-k" in options.pytest_flags) and guest not in MAIN_GUESTS:
        tests = listed_tests(SAMPLES["--short"])
    return [*(f"/source/tests/e2e/{test}" for test in tests or [""]),
            *(flag for flag in options.pytest_flags if flag not in SAMPLES)]


def run_tests(name, options):
    command = ["/usr/bin/python3", "-c", RUN_PYTEST, "--color=no", "--no-summary",
               f"--guest={name}", *pytest_arguments(options, name)]
    reading, writing = os.pipe()

    def run():
        with open(writing, "wb") as console:
            return GUESTS[name].run(command, console)

    def show(line):
        with printing:
            print(f"{name:>3}| {line}", end="", flush=True)

    with open(reading, errors="replace") as lines, concurrent.futures.ThreadPoolExecutor() as pool:
        status = pool.submit(run)
        counts = read_counts(lines, show)
        return counts if status.result() == 0 or counts["failed"] else counts + ONE_FAILURE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guests", type=str.split, default="", help=f"some of {', '.join(GUESTS)}")
    parser.add_argument("--tests", default="", help="files of tests/e2e, in place of all")
    parser.add_argument("--pytest-flags", type=shlex.split, default="")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    names = options.guests or (MAIN_GUESTS if set(SAMPLES) & set(options.pytest_flags) else list(GUESTS))
    if unknown := set(names) - set(GUESTS):
        sys.exit(f"there is no guest {' or '.join(unknown)}; the guests are {', '.join(GUESTS)}")
    if unknown := [test for test in options.tests.split() if not (SOURCE / "tests/e2e" / test.split("::")[0]).exists()]:
        sys.exit(f"there is no {' or '.join(unknown)} in tests/e2e")
    if missing := [package for program, package in HOST_PACKAGES.items() if not shutil.which(program)]:
        sys.exit(f"make check-aarch64 needs {', '.join(missing)}; ./bootstrap --tests installs them")
    if not (supplies.provide_sysroot() and all(GUESTS[name].provide() for name in names) and cross_build(options)):
        print(describe(ONE_FAILURE))
        sys.exit(1)
    if "--own-programs-only" not in options.pytest_flags:
        supplies.provide_interpreters()
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda name: run_tests(name, options), names))
    for name, counts in zip(names, results):
        print(f"{GUESTS[name].title}: {describe(counts)}")
    total = sum(results, collections.Counter())
    print(describe(total))
    sys.exit(total["failed"] > 0)


if __name__ == "__main__":
    main()
