"""Large programs and a large library, and what sampling them costs. For the tests and the benchmark."""

import functools
import json
import os
import signal
import sys
import tempfile
import types
from pathlib import Path

from harness import CPU, SAMPLER, SCRATCH, TARGETS, Target, parse_folded, run

PROGRAM = TARGETS / "large_programs.py"
FUNCTIONS = 60000
# enter() calls inner(), which makes the system call of pause().
CODE = {
    "x86_64": {"enter": "push %rbx; .cfi_adjust_cfa_offset 8; call inner; pop %rbx; .cfi_adjust_cfa_offset -8; ret",
               "inner": "mov $34, %eax; syscall; ret"},
    "aarch64": {"enter": "str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16; bl inner; brk 0",
                "inner": "mov x0, 0; mov x1, 0; mov x2, 0; mov x3, 0; mov x8, 73; svc 0; ret"},
}[CPU]
# A child's peak starts at that of its parent, which so must be small.
MEASURE = """
import os, sys
status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)[1:]
print(usage.ru_maxrss, file=open(sys.argv[1], "w"))
sys.exit(status != 0)
"""


@functools.cache
def large_library():
    """As C++ makes them: many functions with long names. enter() waits for ever, in inner()."""
    directory = Path(tempfile.mkdtemp(dir=SCRATCH))
    name = "{}_of_a_large_library_" + "with_a_long_name_" * 12
    functions = {name.format(f"filler_{number}"): "ret\n.skip 80" for number in range(FUNCTIONS)}
    functions.update(CODE)
    source = "".join(f"{name}:\n.cfi_startproc\n{body}\n.cfi_endproc\n.size {name}, . - {name}\n"
                     for name, body in functions.items())
    (directory / "large.s").write_text(f'.section .note.GNU-stack, ""\n.text\n.globl enter\n{source}')
    run("gcc", "-shared", "-o", directory / "liblarge.so", directory / "large.s")
    return directory / "liblarge.so"


def start(python, what, forks=0, idle="none", wrapper=()):
    return Target(*wrapper, python, PROGRAM, what, str(forks), idle)


def stop_family(target):
    """ptrace does not stop threads that it cannot tell from those in the kernel, as on a crowded machine."""
    for pid in target.proc("children").split():
        os.kill(int(pid), signal.SIGSTOP)
    target.stop()


def measured(*command):
    """The result of a command, with its peak memory in `megabytes`."""
    with tempfile.NamedTemporaryFile("r", dir=SCRATCH) as usage:
        result = run(sys.executable, "-S", "-c", MEASURE, usage.name, *command)
        result.megabytes = int(usage.read()) * 1024 / 1e6
    return result


def record(*options):
    with tempfile.NamedTemporaryFile("r", dir=SCRATCH) as stats:
        result = measured(SAMPLER, "-f", "folded", "--stats", stats.name, *options)
        return types.SimpleNamespace(stacks=parse_folded(result.stdout), megabytes=result.megabytes,
                                     stats=json.loads(Path(stats.name).read_text()), errors=result.stderr)
