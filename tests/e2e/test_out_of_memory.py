"""The library, when an allocation fails. tests/tools/failing_allocations.c fails each in turn, and judges the dump."""

import re
import signal
import subprocess

import pytest

import java
from harness import TOOLS, Target, build, dumping_core_in, run, start_hang, wait_for_core, wait_for_dump

# The allocations are dealt out to this many variants of a test, of which the sanitizers run one.
SHARES = 3
# Only one of these is run.
JVM_SHARES = 13


def fail_allocations(kind, what, share, shares=SHARES):
    """Gives the dump as it is when nothing fails."""
    output = run(TOOLS / "failing_allocations", kind, what, 1 + share, shares).stdout
    errors, notices = map(int, re.match(r"(\d+) errors, (\d+) notices\n", output).groups())
    assert errors > 100 and notices > 5
    return output


def deadlocked(python, how, **options):
    target = start_hang(python, how, **options)
    wait_for_dump(target, lambda process: process["deadlocks"])
    return target.wait_until_blocked()


@pytest.mark.kernel_cores
@pytest.mark.needs("prlimit")
@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("name, how", [("system", "python_locks"), ("pypy-3.9", "two_mutexes")])
@pytest.mark.slow
def test_each_allocation_fails_in_turn_over_a_core(load_python, name, how, share, tmp_path):
    with deadlocked(load_python(name), how, wrapper=dumping_core_in(tmp_path)) as target:
        target.process.send_signal(signal.SIGABRT)
        core = wait_for_core(target, tmp_path)
    output = fail_allocations("core", core, share)
    assert "\n1 deadlocks\n" in output and f"thread {target.facts.left}," in output and f"  {how} " in output


@pytest.mark.kernel_cores
@pytest.mark.needs("prlimit")
@pytest.mark.parametrize("compressor", ["zstd", "lz4", "xz", "gzip"])
def test_each_allocation_fails_in_turn_over_a_compressed_core(compressor, tmp_path):
    program = build("stacks", "stacks.c", "-g", "-pthread")
    with Target(*dumping_core_in(tmp_path), program, "plain", "read").wait_until_blocked() as target:
        target.process.send_signal(signal.SIGABRT)
        core = wait_for_core(target, tmp_path)
    packed = tmp_path / "packed"
    packed.write_bytes(subprocess.run([compressor, "-c", core], capture_output=True, check=True).stdout)
    assert "  main " in fail_allocations("core", packed, 0, shares=1)


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.slowest
def test_each_allocation_fails_in_turn_over_a_live_process(system_python, share):
    with deadlocked(system_python, "two_mutexes") as target:
        assert "\n1 deadlocks\n" in fail_allocations("pid", target.pid, share)
        assert [target.status("TracerPid", tid) for tid in target.tids()] == ["0"] * 4


@pytest.mark.cpu("x86_64")
@pytest.mark.jdks("jdk-system")
@pytest.mark.needs("gcore")
def test_allocations_fail_over_a_jvms_core(jdk, tmp_path):
    with jdk.start("Blocked", options=["-Xbatch", *java.SMALL], env=java.ONE_ARENA) as target:
        run("gcore", "-o", tmp_path / "core", target.pid)
    core = tmp_path / f"core.{target.pid}"
    assert "Blocked.weigh" in fail_allocations("core", core, 0, shares=JVM_SHARES)
    core.unlink()
