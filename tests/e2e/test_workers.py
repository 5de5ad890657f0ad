"""--workers: a native pool's samples go under the Python line that it works for, or else stay apart."""

import json

import pytest

import harness
from harness import SAMPLER, functions, run, sample_at_least
from pools import (APART, LINES, MARKER, charges, first_share, has_python_frame, line_charged, start_package,
                   start_scene, time_spent)
from terminal import Terminal


def record(target, is_enough, *options):
    return sample_at_least(1, target, "--workers", *options, seconds=0.3, rate=1000,
                           until=lambda stacks: is_enough(charges(stacks)))


def has_charged(count):
    return lambda counts: min(counts[line] for line in LINES) >= 10 and sum(counts[line] for line in LINES) >= count


def assert_jobs_are_on_their_lines(stacks):
    """The callers of first_job and second_job take turns every millisecond or so."""
    wrong = 0
    for line, other in LINES, reversed(LINES):
        counts = charges(stacks, f"{line}_job")
        wrong += counts[other] + counts["other"]
    # A stop comes some microseconds after the look at the caller; the kernel does both in one interrupt.
    assert wrong <= (sum(charges(stacks).values()) / 50 if harness.capture == "ptrace" else 0), stacks


@pytest.mark.ways()
@pytest.mark.parametrize("kind", ["openmp", "handed"])
def test_jobs_go_under_their_own_lines(system_python, kind):
    with start_scene(system_python, "jobs", kind, env={"OMP_WAIT_POLICY": "passive"}) as target:
        stacks = record(target, has_charged(150))
    assert_jobs_are_on_their_lines(stacks)
    for stack in stacks:
        if MARKER in stack:
            caller, worker = stack[:stack.index(MARKER)], stack[stack.index(MARKER) + 1:]
            assert functions(caller)[:3] == ["<module>", "main", "repeat"] and "pools.py:" in caller[-1]
            assert worker and not has_python_frame(worker)


@pytest.mark.pythons("pypy-3.9")
def test_pypy_caller_that_waits(python):
    with start_scene(python, "jobs", "handed", "4000000") as target:
        assert_jobs_are_on_their_lines(record(target, has_charged(40)))


@pytest.mark.ways("kernel")
@pytest.mark.pythons("conda-3.8", "conda-3.14t")
@pytest.mark.slow
def test_clock_charges_short_calls_in_proportion(python):
    """A harvest spans dozens of calls, and the caller is blocked in each. The second job is three times as long."""
    with start_scene(python, "jobs", "handed", "100000") as target:
        stacks = sample_at_least(1, target, "--workers", seconds=0.5, rate=2000,
                                 until=lambda stacks: has_charged(600)(charges(stacks)))
    assert_jobs_are_on_their_lines(stacks)
    first, second = (charges(stacks, f"{line}_job")[line] for line in LINES)
    assert 0.15 < first / (first + second) < 0.35


@pytest.mark.ways()
@pytest.mark.slow
def test_sleeping_and_receiving_threads_are_no_cause_and_idle_workers_no_work(system_python):
    with start_scene(system_python, "bystanders") as target:
        stacks = record(target, has_charged(80), "--mode", "wall")
    assert_jobs_are_on_their_lines(stacks)
    assert not charges(stacks)["other"]
    idle = charges(stacks, "stay_idle")
    assert idle[APART] > 0.7 * sum(idle.values())  # it counts as running while it queues for a CPU


@pytest.mark.ways()
@pytest.mark.slow
def test_two_lines_in_one_pool_leave_its_samples_apart(system_python):
    with start_scene(system_python, "rivals") as target:
        stacks = record(target, lambda counts: sum(counts.values()) >= 150)
    # Between two calls a thread leaves the pool to the other.
    counts = charges(stacks)
    assert counts[APART] > 0.8 * sum(counts.values())
    assert_jobs_are_on_their_lines(stacks)


@pytest.mark.ways()
@pytest.mark.slow
def test_two_threads_on_one_stack_share_the_samples(system_python):
    with start_scene(system_python, "twins") as target:
        counts = charges(record(target, lambda counts: counts["first"] >= 100))
    assert counts["first"] > counts[APART] and not counts["other"]


@pytest.mark.ways("kernel")
@pytest.mark.pythons("conda-3.12")  # its plan is the longest
def test_more_callers_than_can_be_watched_leave_the_samples_apart(python):
    def says_so():
        result = run(SAMPLER, "-p", target.pid, "-d", 0.2, "-r", 500, "--workers", "--capture", harness.capture)
        return "more than 16 threads" in result.stderr and MARKER not in result.stdout

    with start_scene(python, "twins", "20") as target:
        harness.wait_until(says_so, "all the threads are in the pool, and a notice tells of the limit")


@pytest.mark.ways()
def test_background_thread_in_the_same_library_stays_apart(system_python):
    with start_scene(system_python, "background") as target:
        stacks = sample_at_least(300, target, "--workers", seconds=0.3, rate=1000,
                                 until=harness.has_seen("serial_job", "background_job"))
    assert list(charges(stacks)) == [APART]


@pytest.mark.ways()
def test_another_librarys_openmp_team_stays_apart(system_python, tmp_path):
    with start_scene(system_python, "other_team", tmp_path / "other.so", env={"OMP_WAIT_POLICY": "passive"}) as target:
        stacks = record(target, has_charged(200))
    # Whose team it is shows only once the call, or the team's leader, is met in a parallel region.
    others = charges(stacks, "background_job")
    assert others[APART] > 0.8 * sum(others.values())


@pytest.mark.ways()
def test_job_that_calls_into_its_pool_is_no_other_team(system_python, tmp_path):
    with start_scene(system_python, "nested", tmp_path / "pool.so") as target:
        stacks = sample_at_least(1, target, "--workers", seconds=0.3, rate=1000,
                                 until=lambda stacks: charges(stacks, "lend_loop")["second"] >= 60)
    assert_jobs_are_on_their_lines(stacks)


@pytest.mark.ways()
def test_jobs_of_threads_that_come_and_go_are_not_charged_to_one_that_stays(system_python):
    with start_scene(system_python, "requests") as target:
        stacks = sample_at_least(600, target, "--workers", seconds=1, rate=500, until=harness.has_seen("second_job"))
    counts = charges(stacks, "second_job")
    assert counts["first"] < 0.05 * sum(counts.values())


@pytest.mark.ways("kernel")
def test_waiting_for_the_gil_in_a_library_is_no_wait_for_its_threads(system_python):
    with start_scene(system_python, "background_and_gil") as target:
        assert list(charges(record(target, lambda counts: sum(counts.values()) >= 150))) == [APART]


@pytest.mark.ways()
@pytest.mark.slow
def test_spinning_after_a_job_is_not_charged_to_the_next_line(system_python):
    """The first line waits at OpenMP's barrier. The second computes in the same library, while the worker spins."""
    with start_scene(system_python, "lopsided", env={"OMP_WAIT_POLICY": "active"}) as target:
        counts = charges(record(target, lambda counts: min(counts["first"], counts[APART]) >= 30))
    assert not counts["second"] and not counts["other"]


@pytest.mark.ways("kernel")
@pytest.mark.pythons("science")
def test_openblas_spinning_is_not_charged_to_a_serial_product(python):
    with start_package(python, "openblas_then_serial") as target:
        stacks = sample_at_least(1, target, "--workers", seconds=0.5, rate=1000,
                                 until=lambda stacks: charges(stacks)["first"] and charges(stacks)[APART] >= 100)
    assert not charges(stacks)["second"]


def check_package(python, scene):
    with start_package(python, scene) as target:
        before = time_spent(target)
        stacks = sample_at_least(1, target, "--workers", seconds=0.5, rate=1000,
                                 until=lambda stacks: has_charged(300)(charges(stacks)))
        spent = time_spent(target) - before
    counts = charges(stacks)
    assert counts["other"] < 0.02 * sum(counts.values())
    if harness.capture == "kernel":  # ptrace meets a queued thread where it woke, which skews shares by itself
        assert first_share(counts) == pytest.approx(first_share(spent), abs=0.15), (counts, spent)
        assert counts[APART] < 0.5 * sum(counts.values())


@pytest.mark.ways("kernel")
@pytest.mark.pythons("science")
def test_openblas(python):
    check_package(python, "openblas")


@pytest.mark.ways()
@pytest.mark.pythons("tooling")
@pytest.mark.slow
def test_polars(python):
    check_package(python, "polars")


@pytest.mark.ways()
@pytest.mark.pythons("large")
@pytest.mark.parametrize("scene", ["arrow", "duckdb", "torch", "sklearn", "jax"])
def test_large_package(python, scene):
    check_package(python, scene)


def test_sample_stays_its_workers_in_a_subprocess_with_raw_names(system_python):
    with start_scene(system_python, "forked") as target:
        stacks = record(target, has_charged(20), "--subprocesses", "--threads", "--raw-names")
    workers = {stack[:2] for stack in stacks if MARKER in stack}
    callers = {stack[:2] for stack in stacks if line_charged(stack) is None}
    assert len(workers) == 1 and not workers & callers


def test_live_view_counts_workers_for_their_callers(system_python):
    with start_scene(system_python, "jobs", "handed") as target:
        with Terminal(SAMPLER, "-p", target.pid, "--top", "--workers", "-r", 500) as terminal:
            terminal.wait_for("samples shown")
            terminal.type("n")
            terminal.wait_for(r"% +(?:[6-9]\d|100)\.\d% +\S+s +py +repeat ")


def test_timeline_has_the_line_on_the_workers_track(system_python):
    def has_track():
        result = run(SAMPLER, "-p", target.pid, "-d", 0.2, "-r", 500, "--workers", "-f", "speedscope")
        profile = json.loads(result.stdout)
        names = [frame["name"] for frame in profile["shared"]["frames"]]
        tracks = [{names[index] for stack in track["samples"] for index in stack} for track in profile["profiles"]]
        return any({MARKER, "repeat", "serve"} <= track and "hand_over" not in track for track in tracks)

    with start_scene(system_python, "jobs", "handed") as target:
        harness.wait_until(has_track, "the worker's track has Python frames")


def test_report_suggests_the_option(system_python):
    def report(*options):
        def with_enough_samples():
            result = run(SAMPLER, "-p", target.pid, "-d", 0.15, "-r", 1000, *options)
            return int(result.stdout.split("\n")[1].split()[0].replace(",", "")) >= 40 and result.stdout + result.stderr
        return harness.wait_until(with_enough_samples, "a report has enough samples")

    with start_scene(system_python, "jobs", "handed") as target:
        plain = report()
        assert "have no Python frame; if they are a native pool's, --workers puts" in plain and MARKER not in plain
        assert "have no Python frame" not in report("--workers")
        assert "--workers without --python-only" in report("--python-only")
        assert "it takes native frames to tell" in report("--python-only", "--workers")
    with system_python.start("busy.py") as target:
        assert "--workers" not in report()
