"""--debug, and GDB's `set mixed debug on`: the log for bug reports."""

import contextlib
import fcntl
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import (CPU, PSTACK, SAMPLER, TARGETS, WRITE_TO_STDERR, Target, build, parse_folded, run, run_gdb,
                     start_hang, start_scribbler, timeless, wait_for_dump, wait_until)

PAGE = os.sysconf("SC_PAGESIZE")
MOST_LINES_OF_A_KIND = 100
# Only on x86-64 does libffi's frame need a register that is not on the stack.
UNDER_LIBFFI = {"x86_64": ", .*with a stop; doubt: registers", "aarch64": r": \d+ native"}[CPU]


def log_of(output, name, pid):
    """Every line must be one of the log's."""
    return "\n".join(re.fullmatch(rf"{name}: debug: process {pid} at \d+\.\d+ ms: (.*)", line)[1]
                     for line in output.splitlines())


def test_a_dump_tells_what_it_found_and_chose_but_no_value(system_python):
    with start_hang(system_python, "two_mutexes", env={"TOKEN": "sesame"}) as target:
        wait_for_dump(target, lambda process: process["deadlocks"])
        plain, logged = (run(PSTACK, "--locals", *options, target.wait_until_blocked().pid)
                         for options in ([], ["--debug"]))
    assert timeless(logged.stdout) == timeless(plain.stdout) and "'left'" in plain.stdout and not plain.stderr
    log = log_of(logged.stderr, "pstack-mixed", target.pid)
    assert log.startswith(f"mixedframes {run(PSTACK, '--version').stdout.split()[-1]} on Linux {os.uname().release}")
    for wanted in (f"runtime: CPython {system_python.release} in /", r"libc.so.6: opened; build id [0-9a-f]{40}",
                   rf"thread {target.pid}, attempt 1 through /proc: \d+ native and \d+ Python frames",
                   rf"thread {target.facts.left}, attempt 1 through /proc{UNDER_LIBFFI}",
                   "round 1: 4 threads, .*; a deadlock", r"in all, attempts through /proc: \d"):
        assert re.search(wanted, log)
    assert "'left'" not in log and "sesame" not in log


def test_a_recording_tells_its_doubts_within_bounds_and_escapes_paths(system_python, tmp_path):
    doubt = "a library on the stack was unloaded, replaced or altered"

    def record():
        result = run(SAMPLER, "--capture", "ptrace", "--debug", "-p", target.pid, "-d", 1, "-f", "folded")
        assert "\x1b" not in result.stderr and "\nx.so" not in result.stderr
        total = re.search(rf"in all, doubted because {doubt}: (\d+)", result.stderr)
        return total and int(total[1]) > MOST_LINES_OF_A_KIND and result.stderr

    with start_scribbler(system_python, tmp_path / "lib\x1b[2J\nx.so") as target:
        log = wait_until(record, "more attempts are doubted than the log shows")
    assert re.search(rf"thread {target.pid}, attempt 1 by a stop, \d+ us ago: to be tried again; doubt: {doubt}\n", log)
    assert log.count(" us ago: ") == MOST_LINES_OF_A_KIND and "further lines of this kind are left out" in log


def test_a_gap_is_traced_to_its_file_and_offset(system_python):
    library = build("libassembly.so", "assembly.c", "-shared", "-fPIC")
    with system_python.start("under_assembly.py", library, 1, "poll").wait_until_blocked() as target:
        log = run(PSTACK, "--debug", target.pid).stderr
    assert re.search(r"no caller for 0x[0-9a-f]{3,5} in /\S+/libassembly.so: no unwind information", log)


def test_subprocesses_have_logs_of_their_own(system_python):
    script = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]])"
    child = ("import os\n"
             "while int(open('/proc/self/status').read().split('voluntary_ctxt_switches:')[1].split()[0]) < 200: pass\n"
             "os.write(2, b'child %d\\n' % os.getpid())")
    result = run(SAMPLER, "--capture", "ptrace", "--debug", "--subprocesses", "-r", 1000, "-f", "folded", "--",
                 system_python.path, "-c", script, child)
    pid = re.search(r"child (\d+)\n", result.stderr)[1]
    assert re.search(rf"debug: process {pid} at .*: in all, attempts by a stop", result.stderr)
    assert parse_folded(result.stdout)


@pytest.mark.parametrize("program", [[PSTACK], [SAMPLER, "-r", "1000", "-p"]], ids=["dump", "recording"])
def test_a_log_that_nobody_reads_holds_no_thread(system_python, program):
    """However full the pipe is to begin with, and so at whichever line the writing blocks."""
    def is_blocked_or_done(tool):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # a thread has ended since it was listed
            return tool.poll() is not None or any(call.read_text().startswith(WRITE_TO_STDERR)
                                                  for call in Path(f"/proc/{tool.pid}/task").glob("*/syscall"))

    with system_python.start("deep.py", 3, "spin", "main").wait_until_spinning() as target:
        for room in range(0, 2048, 200):
            reader, writer = os.pipe()
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PAGE)
            os.write(writer, bytes(PAGE - room))
            with subprocess.Popen([*program, str(target.pid), "--capture", "ptrace", "--debug"],
                                  stdout=subprocess.DEVNULL, stderr=writer) as tool:
                try:
                    wait_until(lambda: is_blocked_or_done(tool), "the log fills the pipe")
                    assert target.status("TracerPid") == "0" and target.status("State") == "R"
                finally:
                    tool.kill()
            os.close(reader)
            os.close(writer)


def test_gdb_logs_while_the_setting_is_on(gdb, system_python):
    with Target(system_python.path, TARGETS / "successor.py").wait_until_blocked() as target:
        quiet, _, logged, totals, quiet_again = run_gdb(gdb, ["-p", target.pid], "bt", "set mixed debug on", "bt",
                                                        "set mixed debug off", "bt")
    assert quiet == quiet_again and "<module>" in quiet and "debug:" not in quiet
    assert "target: a debugger's target" in logged and f"runtime: CPython {system_python.release}" in logged
    assert re.search(rf"mixedframes: debug: process {target.pid} at .*attempt 1 from frozen memory", logged)
    assert "in all, attempts from frozen memory" in totals
