"""No way of capturing costs the target data. `make bench BENCHMARKS=harm` makes many more of these trials."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from harness import (NOT_STOPPED, SAMPLER, Target, build, dump, finish, functions, names, parse_folded, run, sample,
                     sample_at_least, start_sampler, wait_for_ticks, wait_until)
from trials import CALLERS, CALLS, bytes_lost_by_print, count_calls, dump_errors, start_calls

NOTICE = r"a stop met thread (\d+) of process \d+ inside (\w+), and may be why that call (.*); the thread is not"


@pytest.mark.ways("kernel")
def test_unbuffered_print_loses_nothing(system_python, capture):
    assert not any(bytes_lost_by_print(system_python, capture) for _ in range(20))


@pytest.mark.ways("ptrace")
def test_unbuffered_print_seldom_loses_anything_to_stops(system_python, capture):
    """Careless stops lose output in most runs. At one in a hundred, chance gives four in twenty once in 20,000 runs."""
    assert sum(bytes_lost_by_print(system_python, capture) > 0 for _ in range(20)) < 4


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.ways("kernel")
def test_kernels_copy_cuts_no_call_short(system_python, capture, call):
    with start_calls(system_python, call, "python") as target:
        for mode in "cpu", "wall":
            stacks = sample_at_least(300, target, "--mode", mode, seconds=0.2)
            assert any({"transfer", "make_call"} <= set(functions(stack)) for stack in stacks)
        assert not dump_errors(target, capture, 2)
        assert count_calls(target).harmed == 0


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.ways("ptrace")
@pytest.mark.slow
def test_stops_cut_at_most_one_call_short_and_say_so(system_python, capture, call, caller):
    with start_calls(system_python, call, caller) as target:
        errors = run(SAMPLER, "-p", target.pid, "--capture", capture, "--mode", "wall", "-r", 2000, "-d", 0.7).stderr
        assert count_calls(target).harmed <= len(re.findall(NOTICE, errors)) <= 1


@pytest.mark.parametrize("call", ["write", "getrandom"])
@pytest.mark.ways("ptrace")
def test_thread_that_is_spared_still_has_its_python_frames(system_python, call):
    def is_spared():
        thread = dump(target)["threads"][0]
        return thread["frames"][0].get("reason") == NOT_STOPPED and names(thread) == ["<gap>", "transfer", "<module>"]

    spared = ["<module>", "transfer", f"<gap: {NOT_STOPPED}>"]
    with start_calls(system_python, call, "python") as target:
        sample_at_least(1, target, until=lambda stacks: spared in map(functions, stacks))
        wait_until(is_spared, "a dump spares the thread")
        wait_until(lambda: ["<module>", "transfer"] in map(functions, sample(target, "--python-only").stacks),
                   "the Python frames alone come without a gap")


@pytest.mark.parametrize("call, name, outcome", [("getrandom", "getrandom", "gave a short count"),
                                                 ("epoll", "epoll_pwait2", "failed with EINTR")])
@pytest.mark.ways("ptrace")
@pytest.mark.needs("two CPUs")
def test_harm_is_reported_and_not_repeated(call, name, outcome):
    """The target does all it can to be caught: it has no Python, and makes its calls seldom and briefly."""
    with Target(build("hazards", "hazards.c", "-pthread"), "surprise", call) as target, \
            start_sampler(target, "-r", 20000, "-f", "folded") as sampler:
        assert target.read_line() == "harmed"
        wait_for_ticks(sampler, 10)
        switches = target.status("voluntary_ctxt_switches")
        wait_for_ticks(sampler, 100)
        assert target.status("voluntary_ctxt_switches") == switches
        sampler.send_signal(signal.SIGINT)
        output, errors = finish(sampler)
    assert re.findall(NOTICE, errors) == [(str(target.pid), name, outcome)]
    assert any("is not stopped again" in stack[-1] for stack in parse_folded(output))


@contextlib.contextmanager
def group_with_cpu_quota():
    """Gives a wrapper for a command. Either version of control groups will do."""
    top = Path("/sys/fs/cgroup")
    is_first_version = (top / "cpu/cpu.cfs_quota_us").exists()
    own = re.search(r":cpu\b.*:/(.*)" if is_first_version else "0::/(.*)", Path("/proc/self/cgroup").read_text())
    group = (top / "cpu" if is_first_version else top) / own[1] / f"mixedframes-{os.getpid()}"
    try:
        group.mkdir()
    except OSError:
        pytest.skip("no control group can be made here")
    try:
        limit = group / ("cpu.cfs_quota_us" if is_first_version else "cpu.max")
        if not limit.exists():
            pytest.skip("control groups have no CPU quotas here")
        limit.write_text("5000")
        yield "sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "sh"
    finally:
        group.rmdir()


@pytest.mark.needs("root")
def test_cpu_quota_that_makes_stops_long_gets_a_warning(system_python):
    def errors(wrapper):
        return run(*wrapper, SAMPLER, "-p", target.pid, "--capture", "ptrace", "-r", 20000, "-d", 1).stderr

    with system_python.start("deep.py", 500, "spin", "main") as target, group_with_cpu_quota() as wrapper:
        wait_until(lambda: "our own CPU quota runs out" in errors(wrapper), "the quota runs out during a stop")


@pytest.mark.ways("ptrace")
def test_short_count_that_a_call_gives_by_itself_is_no_harm():
    def has_met_the_call(stacks):
        return any("sendfile" in stack[-1] for stack in stacks)

    with Target(build("hazards", "hazards.c", "-pthread"), "surprise", "sendfile") as target:
        stacks = sample_at_least(5000, target, rate=10000, until=has_met_the_call)
    assert not any("is not stopped again" in stack[-1] for stack in stacks)
