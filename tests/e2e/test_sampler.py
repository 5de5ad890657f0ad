"""poorman-sample: what it counts, and how a recording ends."""

import collections
import json
import math
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (SAMPLER, TARGETS, Target, build, finish, functions, has_seen, is_subsequence, line_of,
                     parse_folded, recordings, run, sample, sample_at_least, start_sampler, ticks_of, wait_for_samples,
                     wait_until)


def test_folded_stack(python, capture):
    with python.start("chain.py", "spin").wait_until_spinning() as target:
        stacks, stats = sample(target, "--mode", "wall", seconds=0.2)

    def frame(name, marker):
        return f"{name} ({TARGETS / 'chain.py'}:{line_of('chain.py', 'line: ' + marker)})"
    assert list(stacks) == [(
        frame("<module>", "module"), frame("outer", "outer"), "native_call", "through_c", frame("callback", "callback"),
        frame("produce", "produce"), frame("Store.lookup" if python.version >= (3, 11) else "lookup", "lookup"),
        "native_stay", "wait_forever", "spin_forever")]
    assert stats["samples"] == sum(stacks.values()) == stats["ticks"] - stats["ticks_missed"]
    assert stats["samples_with_gap"] == stats["samples_dropped"] == 0
    assert stats["ticks"] <= 200 and stats["capture"] == capture
    if capture == "ptrace":
        assert 0 < stats["stop_us"]["p50"] <= stats["stop_us"]["p99"] <= stats["stop_us"]["max"]
    else:
        assert stats["stops"] == stats["stop_us"]["max"] == 0


@pytest.mark.parametrize("option, first, last", [
    ("--all-frames", "_start", "spin_forever"), ("--python-only", "<module>", "Store.lookup"),
    ("--no-cache", "<module>", "spin_forever")])
@pytest.mark.pythons("conda-3.12", "system")
def test_frame_options(python, option, first, last):
    with python.start("chain.py", "spin").wait_until_spinning() as target:
        (stack,) = sample_at_least(20, target, option, seconds=0.1, rate=500)
    assert last.endswith(functions(stack)[-1])
    assert first in functions(stack)[0] or (first == "_start" and functions(stack)[1] == "__libc_start_main")


def by_thread(stacks):
    counts = collections.Counter()
    for stack, count in stacks.items():
        counts[re.fullmatch(r"thread \d+ \((.*)\)", stack[0])[1]] += count
    return counts


@pytest.mark.pythons("system", "conda-2.7", "conda-3.7", "conda-3.13", "conda-3.13t", "conda-3.14t", "conda-3.15")
@pytest.mark.slow
def test_modes(python):
    with python.start("modes.py") as target:
        target.wait_until_spinning().wait_until_blocked(target.tids()[1:2])
        cpu, gil = (by_thread(sample_at_least(50, target, "--threads", "--mode", mode, seconds=0.2, rate=500))
                    for mode in ("cpu", "gil"))
        wall, stats = sample(target, "--threads", "--mode", "wall", seconds=0.3, rate=200)
    assert set(cpu) == {"MainThread", "cruncher"}
    assert set(gil) == {"MainThread"}
    ticks_taken = stats["ticks"] - stats["ticks_missed"]
    assert by_thread(wall) == {"MainThread": ticks_taken, "cruncher": ticks_taken, "waiter": ticks_taken}


def test_blocked_threads_are_never_stopped(system_python):
    with system_python.start("threads.py", 0).wait_until_blocked() as target:
        before = [target.times_scheduled(tid) for tid in target.tids()]
        stacks, stats = sample(target, "--mode", "wall")
        assert [target.times_scheduled(tid) for tid in target.tids()] == before
    assert stats["stops"] == 0 and stats["samples"] == len(before) * (stats["ticks"] - stats["ticks_missed"])
    assert any("parked" in functions(stack) for stack in stacks)


@pytest.mark.needs("strace")
def test_unchanged_thread_is_not_read_again(tmp_path):
    def reads(ticks):
        run("strace", "-f", "-o", tmp_path / "calls", "-e", "process_vm_readv", SAMPLER, "-p", target.pid,
            "--mode", "wall", "-r", 100, "-d", ticks / 100, "--stats", tmp_path / "stats",
            env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})  # the leak checker cannot run under a tracer
        return (tmp_path / "calls").read_text().count("process_vm_readv("), json.loads((tmp_path / "stats").read_text())

    with Target(build("stacks", "stacks.c", "-pthread"), "plain", "poll").wait_until_blocked() as target:
        (few, short), (many, long) = reads(30), reads(150)
    assert 0 < short["samples"] < long["samples"] and 0 < few == many


@pytest.mark.parametrize("how", ["read", "sleep"])
def test_thread_that_needs_its_registers_is_stopped_once(how):
    path = build("stacks", "stacks.c", "-pthread", "-O0")
    with Target(path, "plain", how).wait_until_blocked() as target:
        stacks, stats = sample(target, "--mode", "wall", seconds=1, rate=20)
    # If it is slow to get back to its wait, a tick can find it running.
    assert stats["stops"] < stats["samples"] / 2 and stats["samples_with_gap"] == 0
    assert all(is_subsequence(["main", "inner", "leaf"], stack) for stack in stacks)


def by_innermost(stacks):
    counts = collections.Counter()
    for stack, count in stacks.items():
        counts[functions(stack)[-1]] += count
    return counts


def test_periodic_workload_is_not_aliased(system_python):
    """Without jitter all ticks of a recording would fall in one phase. sampler_ticker.c has the finer tests."""
    share = 0.25
    deviations = 5  # chance exceeds this many less than once in a million runs
    least_samples = 100  # with fewer, a share of 0 would be within the deviations

    def large_enough():
        counts = by_innermost(next(profiles).stacks)
        total = counts["first"] + counts["second"]
        return total >= least_samples and (counts["first"], total)
    with system_python.start("phases.py") as target:
        profiles = recordings(target, ["--python-only"], seconds=2, rate=100, count=4 * least_samples)
        first, total = wait_until(large_enough, "one recording has enough samples")
    assert first / total == pytest.approx(share, abs=deviations * math.sqrt(share * (1 - share) / total))


def test_long_system_calls_get_their_share(system_python):
    with system_python.start("long_calls.py") as target:
        counts = by_innermost(sample_at_least(1000, target, "--python-only", "--mode", "wall", seconds=4, rate=500,
                                              until=has_seen("in_kernel")))
    # A slow machine can make a call outlast our patience, and its time then goes to a gap.
    in_kernel = sum(count for name, count in counts.items() if name == "in_kernel" or "did not stop in time" in name)
    assert 0.3 < in_kernel / (in_kernel + counts["in_python"]) < 0.7


def test_exec_caught_halfway():
    """The new image is visible before the kernel has said where its program starts."""
    with Target(build("hazards", "hazards.c", "-pthread"), "exec-forever") as target:
        stacks = sample_at_least(5000, target, rate=20000, until=has_seen("main"))
    assert all(stack[0] == "main" for stack in stacks if "main" in stack)


@pytest.mark.parametrize("nanoseconds", [100_000, 30_000_000])
@pytest.mark.slowest
def test_reused_code_address_never_shows_its_old_name(python, nanoseconds):
    with python.start("reuse.py", nanoseconds) as target:
        stacks = sample_at_least(1500, target, until=has_seen("function_0", "function_1"))
        assert int(target.ask()) > 0, "no address was reused"
    # A copy that lacks the older frames says so, and has no caller to compare with.
    cut = {stack for stack in stacks if "were paged out" in stack[0]}
    assert sum(stacks[stack] for stack in cut) < sum(stacks.values()) / 100
    seen = {(caller[-1], name[-1], re.search(r"file_(\d)", frame)[1]) for stack in set(stacks) - cut
            for caller, name, frame in zip(functions(stack), functions(stack)[1:], stack[1:])
            if name in ("function_0", "function_1")}
    assert seen == {("0", "0", "0"), ("1", "1", "1")}


@pytest.mark.slow
def test_thread_states_that_come_and_go(python):
    def enough():
        for stack, count in sample(target, "--mode", "wall", rate=2000, seconds=0.3).stacks.items():
            names = functions(stack)
            if "native_watch_clock" in names:
                callers[names[names.index("native_watch_clock") - 1], names[0].split(".")[-1].lstrip("_")] += count
        return len(callers) >= 2 and sum(callers.values()) > 200

    callers = collections.Counter()
    with python.start("callbacks.py") as target:
        wait_until(enough, "both kinds of thread are seen")
    assert set(callers) == {("called_from_c", "call_again_and_again"), ("short_lived", "bootstrap")}


@pytest.mark.pythons("system", "conda-3.7", "pypy-3.9")
def test_gil_mode_finds_a_thread_that_took_the_place_of_another(python):
    with python.start("successor.py", path=TARGETS).wait_until_blocked() as target, \
            start_sampler(target, "--mode", "gil", "-f", "folded") as sampler:
        wait_until(lambda: ticks_of(sampler) > 20, "it knows the threads")
        sampler.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, sampler.pid, os.WSTOPPED)
        target.ask()
        wait_until(lambda: len(target.tids()) == 2, "the first thread has ended")
        successor = target.tids()[-1]
        target.wait_until_spinning(successor).wait_until_blocked([target.pid])
        sampler.send_signal(signal.SIGCONT)
        wait_for_samples(sampler, target, 21, successor)
        sampler.send_signal(signal.SIGINT)
        assert any("spin" in functions(stack) for stack in parse_folded(finish(sampler)[0]))


def test_two_thousand_round_trips(system_python):
    with system_python.start("deep.py", 2000, "spin", "thread") as target:
        target.wait_until_spinning(target.tids()[-1])
        (stack,) = sample_at_least(20, target, seconds=0.2, rate=200)
    assert functions(stack).count("descend") == 2001 and stack.count("through_c") == 2000


def test_handler_on_an_alternate_stack():
    with Target(build("stacks", "stacks.c", "-pthread"), "thread-altstack", "spin") as target:
        target.wait_until_spinning(target.tids()[-1])
        stacks, stats = sample(target, seconds=0.2)
    assert list(stacks) == [
        ("outer", "never_returns", "inner", "faulting", "<signal handler called>", "handler", "leaf")]
    assert stats["stops"] <= stats["samples"] + 2


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, "target killed"])
def test_every_ending_writes_the_profile(system_python, tmp_path, ending):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        with start_sampler(target, "-o", tmp_path / "out.folded", "--stats", tmp_path / "stats") as sampler:
            wait_for_samples(sampler, target)
            target.process.kill() if ending == "target killed" else sampler.send_signal(ending)
            _, errors = finish(sampler)
    stacks = parse_folded((tmp_path / "out.folded").read_text())
    assert [stack[-1] for stack in stacks] == ["spin_forever"]
    assert sum(stacks.values()) == json.loads((tmp_path / "stats").read_text())["samples"] >= 10
    assert ("has ended" in errors) == (ending == "target killed")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.folded", "stats"]


@pytest.mark.parametrize("order", ["load", "exec"])
def test_code_that_arrives_during_the_recording(system_python, order):
    with system_python.start("late_start.py").wait_until_spinning() as target:
        with start_sampler(target, "-f", "folded") as sampler:
            wait_for_samples(sampler, target)
            line = target.ask(order)
            assert (target.read_line() if order == "exec" else line) == "loaded"
            wait_for_samples(sampler, target, 200)
            target.process.stdin.write(b"end\n")
            stacks = [functions(stack) for stack in parse_folded(finish(sampler)[0])]
    assert any("before" in stack for stack in stacks)
    in_library = [stack for stack in stacks if "native_watch_clock" in stack]
    assert in_library and all(stack[:3] == ["<module>", "after", "native_watch_clock"] for stack in in_library)


def test_report(system_python):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        report = run(SAMPLER, "-p", target.pid, "-d", 0.5, "--threads").stdout
    assert re.match(rf"Process {target.pid}: .*chain.py spin  \(CPython 3.*\)\n\d+ samples in 0.5 s at 100 Hz", report)
    assert f"100.0%  thread {target.pid} (" in report
    assert re.search(r"own +total +function\n100.0% +100.0% +c +spin_forever +native.so\n", report)
    assert re.search(r"\n +0.0% +100.0% +py +callback +chain.py\n", report)
    line = line_of("chain.py", "line: callback")
    assert re.search(rf"100.0% of samples.*:\n(.*\n)+  py  callback +chain.py:{line}\n", report)


def test_report_names_python_functions_under_scattered_native_time(system_python):
    script = "import json\ndef encode():\n    while True: json.loads(json.dumps([{'a': 1.5}] * 999))\nencode()"
    report = run(SAMPLER, "--", system_python.path, "-c", f"import signal; signal.alarm(1)\n{script}",
                 check=False).stdout
    assert re.search(r"\n ?\d\d+% .* encode +<string>:4 +(through \w+: )?calls json", report.split("\n\n")[1])


def test_idle_process_gets_a_hint(system_python):
    with system_python.start("chain.py", "read").wait_until_blocked() as target:
        result = run(SAMPLER, "-p", target.pid, "-d", 0.5)
    assert "0 samples" in result.stdout and "--mode wall" in result.stderr


def test_output_to_a_link_and_a_full_disk(system_python, tmp_path):
    real = tmp_path / "real"
    real.write_text("old contents\n" * 1000)
    (tmp_path / "link").symlink_to(real)
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        run(SAMPLER, "-p", target.pid, "-d", 0.1, "-o", tmp_path / "link")
        full = run(SAMPLER, "-p", target.pid, "-d", 0.1, "-o", "/dev/full", check=False)
    assert real.read_text().startswith("Process") and "old contents" not in real.read_text()
    assert full.returncode == 1 and "cannot write /dev/full: No space left on device" in full.stderr


def test_standard_output_by_name_is_appended_to(system_python, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with system_python.start("chain.py", "spin") as target, log.open("a") as stream:
        subprocess.run([SAMPLER, "-p", str(target.pid), "-d", "0.1", "-o", "/dev/stdout"], stdout=stream, check=True)
    assert log.read_text().startswith("earlier\nProcess")


def reads_by(pid):
    return int(re.search(r"syscr: (\d+)", Path(f"/proc/{pid}/io").read_text())[1])


def reads_for_each_tick(sampler):
    reads, ticks = reads_by(sampler.pid), ticks_of(sampler)
    wait_until(lambda: ticks_of(sampler) > ticks + 50, "there are more ticks")
    return (reads_by(sampler.pid) - reads) / (ticks_of(sampler) - ticks)


@pytest.mark.ways("ptrace")  # the kernel's clock needs no look at any thread
def test_sleepers_are_watched_while_short_runs_are_all_that_happens(system_python):
    def reads_after_a_blink():
        target.ask("blink")
        return reads_for_each_tick(sampler)

    with system_python.start("crowd.py", 200).wait_until_blocked() as target, \
            start_sampler(target, "-r", 500, "-f", "folded") as sampler:
        wait_until(lambda: reads_for_each_tick(sampler) < 10, "the sleepers are left alone")
        wait_until(lambda: reads_after_a_blink() > 100, "all are watched")
        target.ask()
        wait_until(lambda: reads_for_each_tick(sampler) < 20, "a busy thread has made the blinks negligible")


@pytest.mark.parametrize("mode", ["cpu", "wall", "gil"])
@pytest.mark.slow
def test_sleepers_cost_no_reads_and_are_seen_when_they_wake(system_python, mode):
    with system_python.start("crowd.py", 100).wait_until_blocked() as target, \
            start_sampler(target, "--mode", mode, "-r", 200, "-f", "folded") as sampler:
        wait_until(lambda: reads_for_each_tick(sampler) < 10, "the sleepers are left alone")
        target.ask()
        spinner = wait_until(lambda: [tid for tid in target.tids()[1:] if target.status("State", tid) == "R"],
                             "one spins")[0]
        wait_for_samples(sampler, target, 21, spinner)
        target.ask()
        target.wait_until_blocked()
        wait_until(lambda: reads_for_each_tick(sampler) < 15, "the sleepers are left alone again")
        sampler.send_signal(signal.SIGINT)
        stacks = parse_folded(finish(sampler)[0])
    counts = {name: sum(count for stack, count in stacks.items() if name in functions(stack))
              for name in ("spin", "sleep_afterwards", "serve", "<module>")}
    assert counts["spin"] >= 10
    if mode == "wall":
        assert counts["sleep_afterwards"] >= 10 and counts["serve"] / counts["<module>"] == pytest.approx(100, rel=0.05)


def execute_between_ticks(sampler, target, python):
    sampler.send_signal(signal.SIGTSTP)
    wait_until(lambda: "State:\tT" in Path(f"/proc/{sampler.pid}/status").read_text(), "the sampler is suspended")
    target.ask(python.path)
    enough = ticks_of(sampler) + 20
    sampler.send_signal(signal.SIGCONT)
    wait_until(lambda: ticks_of(sampler) > enough, "the sampler has seen the new program")


def test_title_follows_an_exec_to_another_python(load_python):
    """The new runtime often gets the address of the old, once some execs have settled the sampler's heap."""
    attempts, settling_execs = 5, 7
    old, new = load_python("conda-3.12"), load_python("conda-3.13")
    for _ in range(attempts):
        with Target(old.path, TARGETS / "exec_python.py") as target, start_sampler(target, "--mode", "wall") as sampler:
            wait_until(lambda: ticks_of(sampler), "it ticks")
            for python in [old] * settling_execs + [new]:
                execute_between_ticks(sampler, target, python)
            sampler.send_signal(signal.SIGINT)
            assert finish(sampler)[0].split("\n")[0].endswith(f"exec_python.py  (CPython {new.release})")
