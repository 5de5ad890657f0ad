"""What a profile says of where time went and of its own faults, and long runs."""

import collections
import json
import re
import signal
import time
from pathlib import Path

import pytest

import harness
from harness import SAMPLER, Target, finish, parse_folded, run, sample, start_sampler, wait_for_samples, wait_until


def report_of(target, *options):
    return run(SAMPLER, "-p", target.pid, "-d", 1, "-r", 500, "--capture", harness.capture, *options).stdout


def shares(report):
    return {what: int(share) for what, share in re.findall(r"(?:^|, |: )([A-Za-z ]+) (\d+)%", report, re.MULTILINE)}


@pytest.mark.ways
def test_split_between_kinds_of_code(system_python):
    with system_python.start("work.py", "mixture") as target:
        report, wall = report_of(target), report_of(target, "--mode", "wall", "--threads")
    split = shares(report)
    assert split["Python code"] > 5 and split["native libraries"] > 5 and split["JIT code"] == 0
    # Of two threads' samples, but of one process's time.
    in_wall = shares(wall)
    assert abs(in_wall["GIL held"] / 2 - in_wall["Python code"] - in_wall["interpreter"]) < 5
    assert in_wall["blocked"] == 50


@pytest.mark.ways("ptrace")
def test_thread_is_not_taken_for_blocked_just_after_a_stop(system_python):
    """A blocked one would be read without a stop. A rival for the CPUs makes wake-ups slow."""
    command = system_python.path, "-c", "print(flush=True)\nwhile True: pass"
    with Target(*command) as target, Target(*command):
        stats = sample(target.wait_until_spinning(), "--mode", "wall", seconds=2, rate=10_000).stats
    assert stats["stops"] >= stats["samples"] - stats["samples_with_gap"] > 0


@pytest.mark.pythons("pypy-3.9")
def test_compiled_code_in_the_split(python):
    with python.start("phases.py").wait_until_spinning() as target:
        assert shares(report_of(target))["JIT code"] > 0


@pytest.mark.since(3, 8)
@pytest.mark.slow
def test_share_of_garbage_collection(python):
    with python.start("work.py", "collect") as target, python.start("work.py", "mixture") as other:
        assert shares(report_of(target, "-d", 0.2))["Garbage collection"] > 80
        assert shares(report_of(other, "-d", 0.1)).get("Garbage collection", 0) == 0


def test_cpu_shares_with_more_threads_than_cores(system_python):
    """With the kernel's own counters. tests/unit/cpu_share.c checks the arithmetic closely."""
    def cpu_times():
        return {name: float(seconds) for name, seconds in (word.split("=") for word in target.ask().split())}
    with system_python.start("work.py", "crowd") as target:
        before = cpu_times()
        stacks, _ = sample(target, "--threads", "--python-only", seconds=2, rate=250)
        used = {name: seconds - before[name] for name, seconds in cpu_times().items()}
    counts = collections.Counter()
    for stack, count in stacks.items():
        counts[re.search(r"\((.*)\)", stack[0])[1]] += count
    assert max(used.values()) > 3 * min(used.values())
    for name, seconds in used.items():
        assert counts[name] / sum(counts.values()) == pytest.approx(seconds / sum(used.values()), abs=0.05)


def test_ticks_missed_in_one_stretch(system_python, tmp_path):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        with start_sampler(target, "-r", 100, "--stats", tmp_path / "stats") as sampler:
            wait_for_samples(sampler, target, 60)
            sampler.send_signal(signal.SIGTSTP)
            wait_until(lambda: Path(f"/proc/{sampler.pid}/stat").read_text().split()[2] == "T", "it is suspended")
            time.sleep(0.5)  # the stretch itself
            sampler.send_signal(signal.SIGCONT)
            wait_for_samples(sampler, target, 60)
            sampler.send_signal(signal.SIGINT)
            report, errors = finish(sampler)
    stats = json.loads((tmp_path / "stats").read_text())
    (cause,) = [cause for cause in stats["causes"] if "suspended" in cause["reason"]]
    assert cause["of"] == "ticks_missed" and cause["count"] >= 48 and 0.5 < cause["first"] < cause["last"] - 0.48
    for key in "ticks", "ticks_missed", "samples":
        assert sum(period[key] for period in stats["periods"]) == stats[key]
    for text in report, errors:
        assert re.search(r"% of the ticks from \S+ s to \S+ s were missed \(.*\), which biases", text)


@pytest.mark.pythons("conda-3.12")
@pytest.mark.ways("ptrace")
def test_ticks_missed_under_one_function(python):
    """The rate is one that even a sanitized build on a busy machine holds under the shallow stack."""
    with python.start("work.py", "slow_at_times") as target:
        report = report_of(target, "-d", 3, "-r", 200)
    assert re.search(r"Warning: \d+% of the ticks under descend were missed \(a sample took longer.*lower --rate",
                     report)


@pytest.mark.pythons("science")
@pytest.mark.ways
def test_gaps_under_one_function(python, tmp_path):
    with python.start("gaps_at_times.py", env={"OPENBLAS_CORETYPE": "Nehalem", "OPENBLAS_NUM_THREADS": "1"}) as target:
        report = report_of(target, "--stats", tmp_path / "stats")
    assert re.search(r"Warning: \d+% of the samples under with_gap have a gap \(.+\).*--python-only", report)
    stats = json.loads((tmp_path / "stats").read_text())
    assert sum(cause["count"] for cause in stats["causes"] if cause["of"] == "samples_with_gap") == \
        stats["samples_with_gap"] > 0


@pytest.mark.ways
def test_rate_that_cannot_be_held(system_python, tmp_path):
    with system_python.start("deep.py", 2000, "spin", "main").wait_until_spinning() as target:
        report = report_of(target, "-r", 100_000, "-d", 0.5, "--stats", tmp_path / "stats")
    stats = json.loads((tmp_path / "stats").read_text())
    assert "the rate of 100000 Hz was not held" in report
    assert stats["seconds"] == 0.5 and stats["ticks"] == pytest.approx(50_000, abs=2)


def test_rotation(system_python, tmp_path):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        run(SAMPLER, "-p", target.pid, "-d", 2.5, "--rotate", 1, "-o", tmp_path / "%Y/%s.folded", "--stats",
            tmp_path / "stats")
    paths = sorted(tmp_path.glob("2*/*"))
    counts = [sum(parse_folded(path.read_text()).values()) for path in paths]
    assert len(paths) == 3 and all(counts) and sum(counts) == json.loads((tmp_path / "stats").read_text())["samples"]


def test_rotation_replaces_no_file(system_python, tmp_path):
    taken = [tmp_path / f"{second:02}.pb.gz" for second in range(61)]
    for path in taken:
        path.write_text("earlier")
    with system_python.start("chain.py", "spin") as target:
        run(SAMPLER, "-p", target.pid, "-d", 0.3, "--rotate", 1, "-o", tmp_path / "%S.pb.gz")
    assert len(list(tmp_path.glob("??-2.pb.gz"))) == 1 and all(path.read_text() == "earlier" for path in taken)


@pytest.mark.needs("root", "unshare")
def test_full_disk_leaves_earlier_files_whole(system_python, tmp_path):
    script = 'mount -t tmpfs -o nr_blocks=2 none "$0" && cd "$0" && { "$@"; echo status $?; ls -A; tail -qn1 *; }'
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        result = run("unshare", "-m", "sh", "-c", script, tmp_path, SAMPLER, "-p", target.pid, "--rotate", 1, "-o",
                     "%s.folded")
    assert re.fullmatch(r"status 1\n(\d+.folded\n){2}(.*spin_forever \d+\n){2}", result.stdout)
    assert re.search(r"cannot write \d+.folded: No space left on device", result.stderr)
