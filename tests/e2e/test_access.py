"""Systems that give us less than root has on plain Linux. We make do, harm nothing, and say what is so."""

import errno
import json
import os
import re
import signal
import subprocess

import pytest

from harness import (AS_NOBODY, CPU, LIBC, NOT_STOPPED, PSTACK, SAMPLER, SCRATCH, Target, build, causes, for_anyone,
                     functions, has_kernels_copy, names, only, parse_folded, run, start_hang, syscall_of, wait_until)

SYS_PTRACE, SYS_TGKILL, SYS_PROCESS_VM_READV = {"x86_64": (101, 234, 310), "aarch64": (117, 131, 270)}[CPU]
HARMLESS_WAITS = {"in_sleep": "clock_nanosleep", "in_lock": "futex", "in_read": "read", "in_select": "pselect6"}
FRAGILE_WAITS = "in_epoll", "in_write", "in_send"
QUEUEING = "a thread that queues for a CPU counts as running"


def with_capabilities(*capabilities):
    listed = ",".join("+" + name for name in capabilities)
    return [*AS_NOBODY, f"--inh-caps={listed}", f"--ambient-caps={listed}"]


def hazard(*arguments, wrapper=()):
    return Target(*wrapper, build("hazards", "hazards.c", "-pthread"), *arguments)


def start_waits(python):
    target = python.start("every_wait.py", "compute")
    target.wait_until_spinning().wait_until_blocked(target.tids()[1:])
    return target


def assert_undisturbed(target):
    # To the main thread, since the signal would disturb any other.
    LIBC.syscall(SYS_TGKILL, target.pid, target.pid, signal.SIGUSR1)
    assert target.read_line() == "undisturbed"


def threads_by_name(result):
    return {thread["name"]: thread for thread in json.loads(result.stdout)["threads"]}


def record(prefix, target, *options, program=SAMPLER, until=lambda stacks: stacks):
    """The stacks, statistics and messages of the first recording that has samples."""
    def attempt():
        result = run(*prefix, program, "-p", target.pid, "-d", 0.2, "-f", "folded", "--stats", stats, *options)
        stacks = parse_folded(result.stdout)
        return until(stacks) and (stacks, json.loads(stats.read_text()), result.stderr)
    stats = SCRATCH / "for anyone/stats"
    stats.parent.mkdir(exist_ok=True)
    stats.parent.chmod(0o777)
    return wait_until(attempt, "a recording has samples")


@pytest.mark.needs("root", "setpriv")
@pytest.mark.pythons("system")
def test_dump_with_the_capability_to_trace_alone(python):
    with start_waits(python) as target:
        result = run(*with_capabilities("sys_ptrace"), for_anyone(PSTACK), "--json", target.pid)
        threads = threads_by_name(result)
        assert threads["MainThread"]["complete"] and "compute" in names(threads["MainThread"])
        for name, call in HARMLESS_WAITS.items():
            assert threads[name]["complete"] and threads[name]["syscall"] == call and name in names(threads[name])
        for name in FRAGILE_WAITS:
            assert threads[name]["state"] == "blocked" and names(threads[name])[:2] == ["<gap>", name]
            assert only(threads[name], "gap")[0]["reason"] == NOT_STOPPED
        assert "add the capability CAP_DAC_READ_SEARCH" in result.stderr
        for more in ["dac_read_search"], ["bpf", "perfmon"]:
            result = run(*with_capabilities("sys_ptrace", *more), for_anyone(PSTACK), "--json", target.pid)
            threads = threads_by_name(result)
            assert not result.stderr and all(thread["complete"] for thread in threads.values())
            assert threads["in_epoll"]["syscall"] == syscall_of("epoll_wait")
        assert_undisturbed(target)


@pytest.mark.needs("root", "setpriv")
def test_profile_with_the_capability_to_trace_alone(system_python):
    prefix, sampler = with_capabilities("sys_ptrace"), for_anyone(SAMPLER)
    with start_waits(system_python) as target:
        stacks, _, _ = record(prefix, target, program=sampler)
        assert all("compute" in functions(stack) for stack in stacks)
        stacks, _, _ = record(prefix, target, "--mode", "wall", program=sampler)
        assert {*HARMLESS_WAITS, *FRAGILE_WAITS} <= {name for stack in stacks for name in functions(stack)}
        assert_undisturbed(target)
    with system_python.start("every_wait.py").wait_until_blocked() as target:
        _, stats, _ = record(prefix, target, "--mode", "wall", "-r", 500, program=sampler,
                             until=lambda stacks: sum(stacks.values()) > 400)
        # A thread that has not got back to its wait by the next tick is stopped again.
        assert len(HARMLESS_WAITS) < stats["stops"] < stats["samples"] / 10


@pytest.mark.needs("root", "setpriv")
@pytest.mark.parametrize("options", [[], ["--python-only"]])
def test_deadlock_with_the_capability_to_trace_alone(system_python, options):
    with start_hang(system_python, "two_mutexes").wait_until_blocked() as target:
        result = run(*with_capabilities("sys_ptrace"), for_anyone(PSTACK), *options, target.pid)
    assert "Deadlock: 2 threads" in result.stdout


@pytest.mark.needs("root", "setpriv")
def test_exec_is_followed_with_the_capability_to_trace_alone():
    with hazard("exec-forever") as target:
        stacks, _, _ = record(with_capabilities("sys_ptrace"), target, "--all-frames", "-r", 1000,
                              program=for_anyone(SAMPLER),
                              until=lambda stacks: sum("main" in stack for stack in stacks.elements()) > 10)
    assert all(stack[0] == "_start" for stack in stacks if "main" in stack)


def without_call(number, error):
    return [build("without_call", "without_call.c"), number, error]


@pytest.mark.parametrize("error", [errno.ENOSYS, errno.EPERM], ids=errno.errorcode.get)
def test_without_process_vm_readv(system_python, error):
    prefix = without_call(SYS_PROCESS_VM_READV, error)
    with start_waits(system_python) as target:
        result = run(*prefix, PSTACK, "--json", "--locals", target.pid)
        threads = threads_by_name(result)
        assert not result.stderr and all(thread["complete"] for thread in threads.values())
        assert all(name in names(threads[name]) for name in [*HARMLESS_WAITS, *FRAGILE_WAITS])
        stacks, _, _ = record(prefix, target, "--capture", "ptrace")
        assert all("compute" in functions(stack) for stack in stacks)
        assert "allow ptrace" in run(*without_call(SYS_PTRACE, error), PSTACK, target.pid, check=False).stderr
        assert_undisturbed(target)


def test_no_signal_is_lost_if_waitid_does_not_name_it():
    prefix = ["env", f"LD_PRELOAD={build('wait.so', 'new_gvisor_wait.c', '-shared', '-fPIC')}",
              f"ASAN_OPTIONS={os.environ['ASAN_OPTIONS']}:verify_asan_link_order=0"]
    stops = []
    with hazard("signals") as target:
        while sum(stops) < 1000:
            stops.append(record(prefix, target, "-r", 10000, "--capture", "ptrace")[1]["stops"])
        sent, received = target.ask().split()
    assert sent == received


def in_own_namespaces(script, *options):
    """What a shell script prints, which ends everything that it starts."""
    return run("unshare", "--mount", "--pid", "--fork", "--kill-child", *options, "sh", "-c", f"exec 2>&1; {script}",
               check=False).stdout


@pytest.mark.needs("root", "unshare", "setpriv")
@pytest.mark.parametrize("level", [1, 2])
def test_hidepid(level):
    nobody = " ".join(AS_NOBODY)
    output = in_own_namespaces(f"mount -t proc -o hidepid={level} proc /proc || exit; "
                               f"{nobody} {for_anyone(PSTACK)} 1; {nobody} {for_anyone(SAMPLER)} -p 1; "
                               f"{nobody} {for_anyone(PSTACK)} 30000; {PSTACK} 1; exit")
    first, second, absent, as_root = output.split("\n")[:4]
    for line in first, second:
        assert "process 1 exists, but /proc hides it" in line and "use sudo" in line
    assert "no such process" in absent and as_root.startswith("Process 1: sh")


@pytest.mark.needs("root", "unshare", "setpriv")
def test_process_that_becomes_hidden_has_not_ended(system_python):
    script = ("import ctypes, time\n"
              "while 'TracerPid:\\t0' in open('/proc/self/status').read() and time.process_time() < 0.3: pass\n"
              "ctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE\n"
              "while True: pass")
    (SCRATCH / "hides.py").write_text(script)
    output = in_own_namespaces(f"mount -t proc -o hidepid=2 proc /proc || exit; {' '.join(AS_NOBODY)} sh -c '"
                               f"{system_python.path} {SCRATCH}/hides.py & {for_anyone(SAMPLER)} -p $!'; exit")
    assert "/proc hides it" in output and "has ended" not in output


@pytest.mark.needs("root", "unshare")
def test_proc_that_is_missing_or_of_another_pid_namespace():
    both = f"{PSTACK} 1; {SAMPLER} -p 1 -d 0.1"
    # The sanitizers cannot end without /proc, and complain.
    assert in_own_namespaces(f"mount -t tmpfs none /proc || exit; {both}; {PSTACK} --core {PSTACK}; exit").count(
        "/proc is not mounted") == 3
    # Here /proc is that of a namespace above ours, which holds nothing but this test.
    above = in_own_namespaces(f"unshare --pid --fork sh -c '{both}; unshare --mount --mount-proc {PSTACK} 1; exit'",
                              "--mount-proc")
    assert above.count("/proc is that of another pid namespace") == 2 and "Process 1: sh" in above
    below = in_own_namespaces(f"unshare --pid --fork mount -t proc proc /proc || exit; {both}; exit")
    assert below.count("/proc is that of another pid namespace") == 2


@pytest.mark.needs("root", "unshare", "taskset")
@pytest.mark.ways
def test_schedstat_of_zeros(capture, tmp_path):
    # On our CPU, the target is queueing whenever we look.
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    (tmp_path / "zeros").write_text("0 0 0\n")
    with hazard("crowd", "0", wrapper=one_cpu).wait_until_spinning() as target:
        script = f'mount --bind {tmp_path}/zeros /proc/{target.pid}/task/{target.pid}/schedstat && exec "$@"'
        prefix = [*one_cpu, "unshare", "--mount", "sh", "-c", script, "sh"]
        _, _, messages = record(prefix, target, "--capture", capture)
        assert (QUEUEING in messages) == (capture == "ptrace")  # the kernel's clock meets no thread that queues
        assert QUEUEING not in record(one_cpu, target, "--capture", capture)[2]
        result = run(*prefix, PSTACK, "--json", "--capture", capture, target.pid)
        assert "spin" in names(json.loads(result.stdout)["threads"][0]) and not result.stderr
        stacks, stats, messages = record(prefix, target, "--mode", "wall", "--capture", capture)
        assert QUEUEING not in messages and not causes(stats, "samples_dropped")


@pytest.mark.needs("strace")
def test_advice_beside_strace_works(system_python):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        with subprocess.Popen(["strace", "-qq", "-o", os.devnull, "-p", str(target.pid)]) as strace:
            try:
                wait_until(lambda: target.status("TracerPid") != "0", "strace has attached")
                stacks, stats, messages = record([], target, "--capture", "ptrace")
                assert all("callback" in functions(stack) and "another tracer" in stack[-1] for stack in stacks)
                assert not stats["samples_dropped"]
                assert "--python-only" in messages and "detach that tracer" in messages
                stacks, stats, _ = record([], target, "--capture", "ptrace", "--python-only")
                assert all("callback" in functions(stack) for stack in stacks)
                assert not stats["samples_dropped"] and not stats["samples_with_gap"]
                assert "callback" in run(PSTACK, "--capture", "ptrace", target.pid).stdout
                advised = re.search(r"\((--capture \w+), as root\)", messages)[1].split()
                if has_kernels_copy():
                    assert "spin_forever" in run(PSTACK, *advised, target.pid).stdout
                    assert any("spin_forever" in stack for stack in record([], target, *advised)[0])
            finally:
                strace.terminate()
        assert "spin_forever" in run(PSTACK, "--capture", "ptrace", target.pid).stdout
