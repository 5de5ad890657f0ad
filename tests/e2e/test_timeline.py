"""The formats with a time axis, against the clock of the program that was recorded."""

import collections
import contextlib
import datetime
import json
import os
import re
import signal
import time

import jsonschema
import pytest

import matrix
import perfetto
from harness import SAMPLER, TARGETS, Target, finish, run, start_sampler, wait_for_samples, wait_for_ticks, wait_until

TOLERANCE = 0.05  # seconds
ROUNDING = 1e-5  # a float has the seconds since 1970 to about a microsecond
COMPUTING = "compute", "compute_again", "compute_in_thread", "compute_in_child"
BLOCK_SIZE = 64 << 20
GAP = "<not sampled>"
LEFT_OUT = "<off the CPU>", "<without the GIL>"
NAME, PATH = "</script>\\\"'&\n\x1b[31m\uffff", "/<!--<script>\udcff.py"

# Its times are seconds since 1970.
Slice = collections.namedtuple("Slice", "name start end reason", defaults=[None])


class Trace:
    """As Perfetto understands it."""

    def __init__(self, path):
        problems, slices, threads, memory, (bounds,) = perfetto.select(
            path,
            ("name, value", "stats where value > 0 and severity != 'info'"),
            ("tid, slice.name, ts / 1000, dur / 1000, extract_arg(arg_set_id, 'args.reason')",
             "slice join thread_track on track_id = thread_track.id join (select utid, tid from thread) using (utid)"),
            ("tid, thread.name, pid, process.name", "thread join process using (upid)"),
            ("pid, ts / 1000, value", "counter join process_counter_track as track on track_id = track.id "
                                      "join process using (upid) where track.name = 'RSS bytes'"),
            ("start_ts / 1000, end_ts / 1000", "trace_bounds"))
        assert not problems
        self.tracks, self.memory = collections.defaultdict(list), collections.defaultdict(list)
        for tid, name, start, length, reason in slices:
            self.tracks[tid].append(Slice(name, start / 1e6, (start + length) / 1e6, reason))
        for pid, moment, size in sorted(memory):
            self.memory[pid].append((moment / 1e6, size))
        self.threads = {tid: rest for tid, *rest in threads}
        self.start, self.end = (bound / 1e6 for bound in bounds)


def speedscope_stacks(path):
    """For each thread's title, its stacks with their weights. Also the start, in seconds since 1970."""
    document = json.loads(path.read_text())
    jsonschema.validate(document, json.loads((matrix.SPEEDSCOPE / "file-format-schema.json").read_text()))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    start = datetime.datetime.strptime(document["name"].split()[-1], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
    return {profile["name"]: [([names[index] for index in stack], weight)
                              for stack, weight in zip(profile["samples"], profile["weights"])]
            for profile in document["profiles"]}, start


def speedscope_tracks(*paths):
    """speedscope draws each sample where the one before it ends."""
    tracks = collections.defaultdict(list)
    for path in paths:
        threads, start = speedscope_stacks(path)
        for title, stacks in threads.items():
            moment = start
            for stack, weight in stacks:
                tracks[int(re.search(r"thread (\d+)", title)[1])] += [Slice(name, moment, moment + weight)
                                                                      for name in stack]
                moment += weight
    return tracks


def seconds_of_samples(stacks):
    return sum(weight for stack, weight in stacks if stack and stack[-1] not in (GAP, *LEFT_OUT))


def named(track, *names):
    return [piece for piece in track if piece.name in names]


def gaps_in(track):
    return [piece for piece in track if piece.name == GAP or piece.name.startswith("<gap: ")]


def uncovered(start, end, slices):
    """The seconds from `start` to `end` that lie in none of the slices, which must not overlap."""
    return max(end - start, 0) - sum(max(min(end, piece.end) - max(start, piece.start), 0) for piece in slices)


def check_not_drawn_outside(track, name, phase):
    for piece in named(track, name):
        assert phase["start"] - TOLERANCE <= piece.start and piece.end <= phase["end"] + TOLERANCE, (piece, phase)


def check_phase(track, name, phase, mode):
    """An edge may be further off only by a marked gap, or by time in which the mode had no sample to take."""
    check_not_drawn_outside(track, name, phase)
    drawn = named(track, name)
    start, end = phase["start"] + TOLERANCE, phase["end"] - TOLERANCE
    edges = [(start, min(piece.start for piece in drawn)), (max(piece.end for piece in drawn), end)] if drawn else [
        (start, end)]
    excuses, allowance = gaps_in(track), 0
    if mode != "wall" and name in COMPUTING:
        allowance = max(phase["end"] - phase["start"] - phase["cpu"], 0)
    elif mode != "wall" and drawn:
        excuses += named(track, *LEFT_OUT)
    assert sum(uncovered(*edge, excuses) for edge in edges) <= allowance + ROUNDING, (name, phase, drawn, excuses)


def check_one_piece(track, name):
    drawn = sorted(named(track, name), key=lambda piece: piece.start)
    for before, after in zip(drawn, drawn[1:]):
        assert any(before.end <= gap.start + ROUNDING < after.start for gap in gaps_in(track)), drawn


def check_memory(trace, phases):
    allocation, release = phases["allocate"], phases["release"]
    readings = trace.memory[allocation["pid"]]
    base = max(size for moment, size in readings if moment < allocation["start"])
    assert base < BLOCK_SIZE / 2
    rise = next(moment for moment, size in readings if size > BLOCK_SIZE)
    fall = next(moment for moment, size in readings if size < BLOCK_SIZE / 2 and moment > rise)
    assert max(size for _, size in readings) == pytest.approx(base + BLOCK_SIZE, rel=0.05)
    # The thread sleeps after each step, so time in which the sampler did not look is marked on its track.
    marks = named(trace.tracks[allocation["tid"]], GAP, *LEFT_OUT)
    for moment, phase in (rise, allocation), (fall, release):
        assert phase["start"] < moment and uncovered(phase["end"], moment, marks) <= TOLERANCE


@pytest.mark.needs("perfetto", "node", "speedscope")
@pytest.mark.ways()
@pytest.mark.parametrize("mode", ["cpu", "wall", "gil"])
@pytest.mark.slow
def test_phases_agree_with_the_programs_clock(system_python, tmp_path, capture, mode):
    before = time.time()
    phases = json.loads(run(SAMPLER, "--capture", capture, "--mode", mode, "--subprocesses", "-o",
                            tmp_path / "out.trace", "-o", tmp_path / "out.json", "--", system_python.path, "-BS",
                            TARGETS / "timed_phases.py").stdout)
    after = time.time()
    trace, in_speedscope = Trace(tmp_path / "out.trace"), speedscope_tracks(tmp_path / "out.json")
    assert before < trace.start and phases["compute_in_child"]["end"] < trace.end < after
    for name, phase in phases.items():
        check_phase(trace.tracks[phase["tid"]], name, phase, mode)
        if name in COMPUTING or mode == "wall":
            check_phase(in_speedscope[phase["tid"]], name, phase, mode)
        check_not_drawn_outside(in_speedscope[phase["tid"]], name, phase)
    for name in COMPUTING:
        assert named(trace.tracks[phases[name]["tid"]], name) and named(in_speedscope[phases[name]["tid"]], name)
        check_one_piece(trace.tracks[phases[name]["tid"]], name)

    main, thread, child = (phases[name]["tid"] for name in ("compute", "compute_in_thread", "compute_in_child"))
    assert trace.threads[main][:2] == ["MainThread", main] and trace.threads[main][2].endswith("timed_phases.py")
    assert trace.threads[thread][:2] == ["latecomer", main]
    assert trace.threads[child][1] == child and trace.threads[child][2].endswith("timed_phases.py child")
    for piece in set(trace.tracks[thread]) - set(gaps_in(trace.tracks[thread])):
        assert phases["await_reply"]["end"] - TOLERANCE < piece.start < piece.end < (
            phases["allocate"]["start"] + TOLERANCE)

    wait = f"waits on 127.0.0.1:{phases['await_reply']['port']}"
    assert named(trace.tracks[main], wait) and named(trace.tracks[main], "sleeps")
    check_not_drawn_outside(trace.tracks[main], wait, phases["await_reply"])
    if mode != "wall":
        assert sum(piece.end - piece.start for piece in named(in_speedscope[main], "nap")) < TOLERANCE
    check_memory(trace, phases)


@pytest.mark.needs("speedscope")
@pytest.mark.slow
def test_each_rotated_file_has_its_own_start(system_python, tmp_path):
    with (system_python.start("timed_phases.py", "wait") as target,
          start_sampler(target, "-r", 100, "--rotate", 1, "-o", tmp_path / "%s.json") as sampler):
        wait_until(lambda: any(tmp_path.glob("*.json")), "the first file is written")
        phases = json.loads(target.ask())
        sampler.send_signal(signal.SIGINT)
        finish(sampler)
    files = sorted(tmp_path.glob("*.json"))
    assert len(files) > 2
    tracks = speedscope_tracks(*files)
    for name in "compute", "compute_again", "compute_in_thread":
        assert named(tracks[phases[name]["tid"]], name)
        check_phase(tracks[phases[name]["tid"]], name, phases[name], "cpu")


def wait_for_work(target, seconds):
    enough = target.run_time() + seconds * 1e9
    wait_until(lambda: target.run_time() > enough, "it has worked for that long")


@pytest.mark.needs("perfetto", "node", "speedscope")
def test_suspension_is_a_gap(system_python, tmp_path):
    with (system_python.start("chain.py", "spin").wait_until_spinning() as target,
          start_sampler(target, "-o", tmp_path / "out.trace", "-o", tmp_path / "out.json") as sampler):
        wait_for_samples(sampler, target)
        wait_for_ticks(sampler, 10)
        sampler.send_signal(signal.SIGTSTP)
        os.waitid(os.P_PID, sampler.pid, os.WSTOPPED)
        start = time.time()
        wait_for_work(target, 4 * TOLERANCE)
        end = time.time()
        sampler.send_signal(signal.SIGCONT)
        wait_for_samples(sampler, target)
        sampler.send_signal(signal.SIGINT)
        finish(sampler)
    in_trace = Trace(tmp_path / "out.trace").tracks[target.pid]
    assert "the sampler was suspended" in {gap.reason for gap in gaps_in(in_trace)}
    for track in in_trace, speedscope_tracks(tmp_path / "out.json")[target.pid]:
        assert uncovered(start + TOLERANCE, end - TOLERANCE, named(track, GAP)) < ROUNDING
        spins = named(track, "spin_forever")
        assert {(piece.end < start + TOLERANCE, piece.start > end - TOLERANCE) for piece in spins} == {
            (True, False), (False, True)}


@pytest.mark.needs("perfetto", "node", "speedscope", "taskset")
@pytest.mark.slow
@pytest.mark.ways()
def test_thread_that_shares_a_cpu_is_one_slice(system_python, tmp_path, capture):
    on_one_cpu = "taskset", "-c", str(min(os.sched_getaffinity(0)))
    with contextlib.ExitStack() as stack:
        target = stack.enter_context(system_python.start("chain.py", "spin", wrapper=on_one_cpu)).wait_until_spinning()
        for _ in range(2):
            stack.enter_context(Target(*on_one_cpu, "sh", "-c", "echo; while :; do :; done"))
        run(SAMPLER, "-p", target.pid, "-d", 1, "--capture", capture, "-o", tmp_path / "out.trace",
            "-o", tmp_path / "out.json", "--stats", tmp_path / "stats")
    samples = json.loads((tmp_path / "stats").read_text())["samples"]
    assert 0 < samples < 70, "the rivals were to take two thirds of the CPU"
    track = Trace(tmp_path / "out.trace").tracks[target.pid]
    assert named(track, "spin_forever")
    check_one_piece(track, "spin_forever")
    (stacks,) = speedscope_stacks(tmp_path / "out.json")[0].values()
    assert sum(weight for _, weight in stacks) == pytest.approx(1, abs=TOLERANCE)
    assert seconds_of_samples(stacks) == pytest.approx(samples / 100, abs=TOLERANCE)


@pytest.mark.needs("speedscope")
def test_speedscope_has_each_threads_samples_in_order(system_python, tmp_path):
    with system_python.start("work.py", "mixture").wait_until_spinning() as target:
        run(SAMPLER, "-p", target.pid, "-d", 0.6, "-r", 500, "--mode", "wall", "-o", tmp_path / "out.json",
            "--stats", tmp_path / "stats")
    threads, _ = speedscope_stacks(tmp_path / "out.json")
    samples = json.loads((tmp_path / "stats").read_text())["samples"]
    assert sum(map(seconds_of_samples, threads.values())) == pytest.approx(samples / 500)
    assert [re.sub(r"\d+", "N", name) for name in threads] == ["thread N (MainThread)", "thread N (idler)"]
    phases = [stack[2] for stack, _ in next(iter(threads.values())) if len(stack) > 2 and stack[2].startswith("in_")]
    assert sum(phase != following for phase, following in zip(phases, phases[1:])) > 4, "not in time order"


@pytest.mark.needs("perfetto", "node", "speedscope")
def test_odd_names(system_python, tmp_path):
    with system_python.start("names.py", json.dumps({"thread": NAME, "frames": [[NAME, PATH]]})) as target:
        target.wait_until_blocked()
        result = run(SAMPLER, "-p", target.pid, "-d", 0.3, "--mode", "wall", "-f", "chrometrace", "--threads")
        run(SAMPLER, "-p", target.pid, "-d", 0.3, "--mode", "wall", "-o", tmp_path / "out.json")
    (tmp_path / "out").write_text(result.stdout)
    trace = Trace(tmp_path / "out")
    assert trace.threads[target.pid][0] == NAME and named(trace.tracks[target.pid], NAME)
    assert not [piece for piece in trace.tracks[target.pid] if piece.name.startswith("thread ")]
    ((title, stacks),) = speedscope_stacks(tmp_path / "out.json")[0].items()
    assert NAME in title and any(NAME in stack for stack, _ in stacks)
