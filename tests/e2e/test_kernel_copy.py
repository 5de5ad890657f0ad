"""What is particular to --capture kernel. Most tests of the sampler run under it as well; see conftest.py."""

import collections
import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from harness import (AS_NOBODY, BUFFER_FULL, CPU, PSTACK, SAMPLER, Target, build, causes, dump, finish, for_anyone,
                     functions, has_seen, is_subsequence, names, parse_folded, run, sample, sample_at_least,
                     share_of_samples, start_sampler, wait_for_samples, wait_until)
from trials import start_calls

pytestmark = pytest.mark.ways("kernel")
OWN_PID_NAMESPACE = "unshare", "--pid", "--fork", "--kill-child", "--mount-proc"


@pytest.mark.parametrize("mode", ["cpu", "wall", "gil"])
def test_no_thread_is_stopped_and_the_report_says_so(system_python, tmp_path, mode):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        switches = target.status("voluntary_ctxt_switches")
        report = run(SAMPLER, "-p", target.pid, "-d", 0.3, "--mode", mode, "--stats", tmp_path / "stats").stdout
        assert "produce" in names(json.loads(run(PSTACK, "--json", target.pid).stdout)["threads"][0])
        assert target.status("voluntary_ctxt_switches") == switches
    stats = json.loads((tmp_path / "stats").read_text())
    assert report.split("\n")[1].endswith("; capture kernel") and "spin_forever" in report
    assert stats["capture"] == "kernel" and stats["stops"] == 0


@pytest.mark.slow
def test_both_ways_give_the_same_stacks(python):
    with python.start("chain.py", "spin").wait_until_spinning() as target:
        stacks = [set(sample_at_least(10, target, "--all-frames", "--capture", way, "--mode", mode, seconds=0.05))
                  for way, mode in [("ptrace", "cpu"), ("kernel", "cpu"), ("kernel", "wall")]]
    assert len(stacks[0]) == 1 and stacks[0] == stacks[1] == stacks[2]


@pytest.mark.needs("root")
@pytest.mark.parametrize("program", [SAMPLER, PSTACK])
def test_without_the_rights_auto_uses_ptrace_and_kernel_says_what_is_needed(program):
    options = ["-d", 0.2, "-p"] if program == SAMPLER else []
    with Target(*AS_NOBODY, for_anyone(build("hazards", "hazards.c", "-pthread")), "crowd", "0") as target:
        command = [*AS_NOBODY, for_anyone(program)]
        quiet = run(*command, *options, target.wait_until_spinning().pid)
        refused = [run(*command, *demand, *options, target.pid, check=False)
                   for demand in (["--capture", "KERNEL"], ["--kernel-frames"])]
    assert "spin" in quiet.stdout and "BPF" not in quiet.stderr
    assert program == PSTACK or "; capture ptrace\n" in quiet.stdout
    for result in refused:
        assert result.returncode == 1 and not result.stdout
        assert "needs CAP_BPF and CAP_PERFMON: run as root" in result.stderr


@pytest.mark.needs("root")
@pytest.mark.skipif(int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2,
                    reason="Debian's kernels then give a timer only to CAP_SYS_ADMIN")
def test_the_two_capabilities_are_enough():
    rights = [f"--{which}=+bpf,+perfmon" for which in ("inh-caps", "ambient-caps")]
    with Target(*AS_NOBODY, for_anyone(build("hazards", "hazards.c", "-pthread")), "crowd", "0") as target:
        for mode in "cpu", "wall":
            report = run(*AS_NOBODY, *rights, for_anyone(SAMPLER), "-p", target.pid, "-d", 0.5, "--mode", mode).stdout
            assert "; capture kernel\n" in report and "spin" in report


@pytest.mark.needs("root")
def test_command_is_not_started_if_the_kernels_copy_is_demanded_in_vain():
    result = run(*AS_NOBODY, for_anyone(SAMPLER), "--capture", "kernel", "--", "echo", "started", check=False)
    assert result.returncode == 1 and not result.stdout


@pytest.mark.needs("root", "bpftool")
def test_nothing_stays_loaded_after_sigkill(system_python):
    def is_loaded(kind, number):
        return run("bpftool", kind, "show", "id", number, check=False).returncode == 0

    with system_python.start("chain.py", "spin").wait_until_spinning() as target, start_sampler(target) as sampler:
        wait_for_samples(sampler, target)
        ours = set(re.findall(r"(prog|map)_id:\s+(\d+)", run(
            "sh", "-c", f"cat /proc/{sampler.pid}/fdinfo/*", check=False).stdout))
        assert {kind for kind, _ in ours} == {"prog", "map"} and all(is_loaded(*each) for each in ours)
        sampler.kill()
        wait_until(lambda: not any(is_loaded(*each) for each in ours), "the kernel has let go of all")


def test_other_processes_are_not_copied(system_python):
    with system_python.start("chain.py", "read").wait_until_blocked() as target, \
            system_python.start("chain.py", "spin").wait_until_spinning():
        stats = sample(target, rate=5000).stats
    assert stats["samples"] == stats["samples_dropped"] == 0 and stats["capture"] == "kernel"


@pytest.mark.slow
def test_code_that_is_freed_before_we_look_is_named_rightly(python):
    with python.start("imports.py") as target:
        stacks, stats = sample(target, "--python-only", seconds=1.5)
    seen = collections.Counter()
    for stack, count in stacks.items():
        if len(stack) == 4:
            seen["".join(re.findall(r"(?:load|module|spin)_(\d)", ";".join(stack)))] += count
    assert set(seen) == {"0000", "1111"} and sum(seen.values()) > stats["samples"] / 2
    assert stats["samples_dropped"] + stats["samples_with_gap"] <= stats["samples"] / 100


def test_full_buffer_is_counted(system_python, tmp_path):
    with system_python.start("deep.py", 500, "spin", "main") as target, \
            start_sampler(target, "-r", 300, "--stats", tmp_path / "stats") as sampler:
        wait_for_samples(sampler, target, 1)
        sampler.send_signal(signal.SIGSTOP)
        # At some 200 kB a copy, this overflows the largest buffer.
        enough = target.run_time() + 2e9
        wait_until(lambda: target.run_time() > enough, "the buffer is full")
        sampler.send_signal(signal.SIGCONT)
        sampler.send_signal(signal.SIGINT)
        assert BUFFER_FULL in finish(sampler)[1]
    stats = json.loads((tmp_path / "stats").read_text())
    assert causes(stats, "samples_dropped")[BUFFER_FULL] > 100 and stats["ticks_missed"] == 0


@pytest.mark.needs("a real CPU's speed")
def test_no_rate_starves_a_target_with_a_deep_stack(system_python):
    with system_python.start("deep.py", 1000, "spin", "thread") as target:
        target.wait_until_spinning(target.tids()[-1])
        wait_until(lambda: "a stack was too large to be copied at this rate" in causes(
            sample(target, rate=10000, seconds=0.2).stats, "samples_dropped"), "copies are left out, and counted")


@pytest.mark.pythons("system", "conda-3.9")
def test_stack_beyond_the_copy_has_a_gap_in_a_profile_and_is_whole_in_a_dump(python):
    if python.version in ((3, 12), (3, 13)):
        pytest.skip("this version has a fixed limit on calls through C")
    depth = 20000
    with python.start("deep.py", depth, "spin", "thread") as target:
        target.wait_until_spinning(target.tids()[-1])
        stacks, stats = wait_until(lambda: (profile := sample(target, rate=20)).stacks and profile, "it has a sample")
        dumps = [dump(target)]
        # On our own CPU, the thread is only ever met in the queue.
        only_cpu = max(os.sched_getaffinity(0))
        os.sched_setaffinity(target.tids()[-1], {only_cpu})
        dumps.append(json.loads(run("taskset", "-c", only_cpu, PSTACK, "--json", target.pid).stdout))
    assert stats["samples_with_gap"] == stats["samples"] and stats["stops"] == 0
    for stack in stacks:
        assert "<gap" in stack[0] and functions(stack).count("descend") > 1000 and stack[-1] == "spin_forever"
    for deepest in (each["threads"][-1] for each in dumps):
        assert deepest["complete"] and names(deepest).count("descend") == depth + 1


def test_paged_out_stack_has_a_counted_gap_and_is_then_whole():
    with Target(build("paged_out", "paged_out.c", "-pthread")) as target:
        def has_gap_at_first():
            target.ask()
            stacks, stats = sample(target)
            assert stats["samples_with_gap"] == sum(count for stack, count in stacks.items() if "<gap" in stack[0])
            assert all(stack[-1] == "spin" for stack in stacks)
            return stats["samples_with_gap"] and any(stack[0] == "outermost" for stack in stacks)
        wait_until(has_gap_at_first, "the missing pages are brought in")
        target.ask()
        assert names(dump(target)["threads"][1])[-1] == "outermost"


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_kernel_frames_of_a_running_thread(system_python, mode):
    def is_in_kernel(stack):
        return re.search(r";transfer;.*make_call;.*;(entry_SYSCALL\w*|el0t_64_sync);.*sys_getrandom;",
                         ";".join(functions(stack)))

    with start_calls(system_python, "getrandom", "python") as target:
        stacks = sample_at_least(200, target, "--kernel-frames", "--mode", mode,
                                 until=lambda stacks: any(map(is_in_kernel, stacks)))
        assert not any(map(is_in_kernel, sample_at_least(50, target, "--mode", mode, seconds=0.1)))
    assert not any("test_run" in name or "on_request" in name for stack in stacks for name in stack)


def test_kernel_frames_of_a_blocked_thread(system_python):
    with system_python.start("chain.py", "read").wait_until_blocked() as target:
        (plain,), (thread,) = dump(target)["threads"], dump(target, "--kernel-frames")["threads"]
    in_kernel = [frame for frame in thread["frames"] if frame.get("module") == "[kernel]"]
    assert thread["frames"] == in_kernel + plain["frames"]
    dispatcher = {"x86_64": "do_syscall_64", "aarch64": "do_el0_svc"}[CPU]
    assert is_subsequence(["vfs_read", dispatcher], [frame["function"] for frame in in_kernel])
    assert all(set(frame) == {"kind", "function", "module"} for frame in in_kernel)


@pytest.mark.needs("root", "unshare")
@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_target_in_another_pid_namespace(system_python, mode):
    with system_python.start("modes.py", wrapper=OWN_PID_NAMESPACE) as outer:
        inner = collections.namedtuple("Inner", "pid")(int(outer.proc("children")))
        tids = os.listdir(f"/proc/{inner.pid}/task")
        stacks = sample_at_least(100, inner, "--threads", "--mode", mode)
    assert {re.match(r"thread (\d+)", stack[0])[1] for stack in stacks} <= set(tids)
    assert any("(cruncher)" in stack[0] and "run" in functions(stack)[3] for stack in stacks)


@pytest.mark.needs("root", "unshare")
@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_sampler_in_a_pid_namespace_and_a_time_namespace_of_its_own(system_python, tmp_path, mode):
    script = "import time\ndef work():\n    while time.process_time() < 0.5: pass\nwork()"
    result = run(*OWN_PID_NAMESPACE, "--time", "--monotonic", 100000, SAMPLER, "--capture", "kernel", "--mode", mode,
                 "--threads", "-f", "folded", "--stats", tmp_path / "stats", "--", system_python.path, "-c", script)
    stacks = parse_folded(result.stdout)
    assert any(re.match(r"thread \d ", stack[0]) and "work" in functions(stack) for stack in stacks)
    assert json.loads((tmp_path / "stats").read_text())["capture"] == "kernel"


def test_pypy_is_read_with_stops_and_the_statistics_say_so(load_python):
    with load_python("pypy-3.9").start("chain.py", "spin").wait_until_spinning() as target:
        sample_at_least(1, target, until=has_seen("produce"))
        stats = sample(target).stats
    assert stats["capture"] == "ptrace" and stats["stops"]


def test_copying_ends_with_the_recording_though_the_command_runs_on(system_python, tmp_path):
    def timer_interrupts():
        line = re.search(r":([\d ]+) .*(Local timer|arch_timer)", Path("/proc/interrupts").read_text())
        return sum(map(int, line[1].split()))

    def are_rare():
        before, start = timer_interrupts(), time.monotonic()
        time.sleep(0.05)  # the stretch that is counted
        return timer_interrupts() - before < rate * (time.monotonic() - start)

    rate = 10000
    script = "import os; print(os.getpid(), flush=True)\nwhile True: pass"
    with Target(SAMPLER, "-r", str(rate), "-d", "0.1", "-o", tmp_path / "out", "--", system_python.path, "-c",
                script) as target:
        command = int(target.greeting)
        try:
            wait_until((tmp_path / "out").exists, "the profile is written")
            wait_until(are_rare, "the clock is silent")
        finally:
            os.kill(command, signal.SIGKILL)


@pytest.mark.cpu("aarch64")
def test_python_frames_while_the_kernel_has_an_old_thread_pointer(system_python):
    library = build("libstale.so", "aarch64_stale_pointer.c", "-shared", "-fPIC")
    script = "import ctypes, sys; c = ctypes.CDLL(sys.argv[1]); print(flush=True); c.spin_with_stale_pointer()"
    with Target(system_python.path, "-c", script, library).wait_until_spinning() as target:
        assert share_of_samples(target, lambda stack: "<module>" in functions(stack), count=500) > 0.99
