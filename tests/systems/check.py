"""Builds the project and runs the core of the suite on other systems. `make check-systems` runs this."""

import argparse
import collections
import ctypes
import os
import shlex
import shutil
import subprocess
import sys

from counts import ONE_FAILURE, describe, read_counts
from harness import BUILD, CPU, LIBC
from roots import Root
from toolchains import Musl, OldGlibc

SYSTEMS = {"11": Root, "12": Root, "13": Root, "sid": Root, "glibc-2.17": OldGlibc, "musl": Musl}
PROGRAM_TESTS = "native cpython recovery waits core values tasks harmless launch top libraries lines".split()
# These need cmocka, libbpf or a shared libunwind, which a toolchain lacks.
ROOT_TESTS = "units libunwind capture instants kernel_copy old_gdb".split()
STATIC_TESTS = "cpython waits launch top".split()
SYS_RT_SIGACTION = {"x86_64": 13, "aarch64": 134}[CPU]
SIGCANCEL, KERNEL_SIGACTION_SIZE = 32, 32


def make(system, options):
    def succeeds(*words):
        return subprocess.run(system.command(*words)).returncode == 0
    is_configured = ((system.build_on_host / "Makefile").exists()
                     or succeeds(f"{system.source}/configure", "-q", *system.configure_options))
    return is_configured and succeeds("make", "-s", f"-j{options.jobs}", *system.make_arguments)


def run_tests(system, options, programs, names, *flags):
    """`programs` is the directory whose bin/ is tested, as the system sees it."""
    files = options.tests.split() or [f"test_{name}.py" for name in names]
    command = system.command(f"MIXEDFRAMES_BUILD={programs}", f"PYTHONPATH={system.source}/tests",
                             "PYTHONDONTWRITEBYTECODE=1", "/usr/bin/python3", "-m", "pytest", "-n", str(options.jobs),
                             "--own-programs-only", *flags, *(f"{system.source}/tests/e2e/{file}" for file in files),
                             *shlex.split(options.pytest_flags))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as pytest:
        counts = read_counts(pytest.stdout, lambda line: print(line, end="", flush=True))
    return counts if pytest.returncode == 0 or counts["failed"] else counts + ONE_FAILURE


def check_own_build(system, options):
    if not make(system, options):
        return ONE_FAILURE
    names = PROGRAM_TESTS + (ROOT_TESTS if isinstance(system, Root) else [])
    if system.loads_plugin:
        return run_tests(system, options, system.build, [*names, "gdb"])
    return run_tests(system, options, system.build, names, "--without-plugin")


def check_static_programs(system, options):
    shutil.copytree(BUILD / "static", system.build_on_host / "static-programs/bin", dirs_exist_ok=True)
    return run_tests(system, options, f"{system.build}/static-programs", STATIC_TESTS, "--short")


PARTS = {"built": check_own_build, "static": check_static_programs}


def check(system, options):
    if not system.provide():
        yield system.name, ONE_FAILURE
        return
    system.build_on_host.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        if part in system.parts:
            print(f"== {system.name}, {part}", flush=True)
            yield f"{system.name}, {part}", PARTS[part](system, options)


def stop_ignoring_libcs_own_signal():
    """make leaves it ignored. An older glibc takes it over before main, so our programs could not pass that on."""
    default_action = ctypes.create_string_buffer(KERNEL_SIGACTION_SIZE)
    LIBC.syscall(SYS_RT_SIGACTION, SIGCANCEL, default_action, None, ctypes.sizeof(ctypes.c_uint64))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, required=True)
    parser.add_argument("--parts", nargs="+", choices=PARTS, required=True)
    parser.add_argument("--tests", default="", help="files of tests/e2e, in place of the usual ones")
    parser.add_argument("--pytest-flags", default="")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if os.geteuid() != 0 and any(SYSTEMS[name] is Root for name in options.systems):
        sys.exit("make check-systems needs root, to mount and enter the roots of Debian")
    stop_ignoring_libcs_own_signal()
    results = [result for name in options.systems for result in check(SYSTEMS[name](name), options)]
    for name, counts in results:
        print(f"{name}: {describe(counts)}")
    total = sum((counts for _, counts in results), collections.Counter())
    print(describe(total))
    sys.exit(total["failed"] > 0)


if __name__ == "__main__":
    main()
