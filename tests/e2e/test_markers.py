"""The frames <garbage collection> and <waiting for the GIL> of a profile."""

import pytest

from harness import (PSTACK, finish, functions, has_seen, parse_folded, run, sample_at_least, start_sampler,
                     wait_for_ticks)

COLLECTION = "<garbage collection>"
GIL = "<waiting for the GIL>"
NATIVE_OR_NOT = pytest.mark.parametrize("options", [[], ["--python-only"]], ids=["native", "python-only"])


def outline(stack):
    """The target's own functions, and the markers."""
    return tuple(name.split(".")[0] for frame, name in zip(stack, functions(stack))
                 if "marked_waits.py" in frame and name != "<listcomp>" or name in (COLLECTION, GIL))


def count_of(stacks, *wanted):
    return sum(count for stack, count in stacks.items() if set(wanted) <= set(outline(stack)))


def check_collections(python, options):
    def has_all_kinds(stacks):
        return all(count_of(stacks, COLLECTION, name) >= 20 for name in ("allocate", "callback"))
    with python.start("marked_waits.py", "collections") as target:
        stacks = sample_at_least(500, target, *options, seconds=0.3, until=has_all_kinds)
    in_callback = "<module>", "collect_with_callback", COLLECTION, "callback"
    for stack in map(outline, stacks):
        if "callback" in stack:
            assert stack[:4] == in_callback and stack.count(COLLECTION) == 1
        elif COLLECTION in stack:
            assert stack[-1] == COLLECTION and "outside_collections" not in stack


@pytest.mark.pythons("system")
@NATIVE_OR_NOT
@pytest.mark.ways()
def test_a_collection_lies_between_its_trigger_and_its_finalizers(python, options):
    check_collections(python, options)


@pytest.mark.slow
@pytest.mark.pythons("conda-2.7", "conda-3.8", "conda-3.12", "conda-3.13t", "conda-3.15", "debian-sid")
@pytest.mark.ways("kernel")
def test_the_collector_is_found_in_other_builds(python):
    check_collections(python, [])


@pytest.mark.pythons("conda-3.8", "conda-3.9", "conda-3.10", "conda-3.14t")
@pytest.mark.ways()
def test_a_collection_is_placed_without_unwinding(python):
    check_collections(python, ["--python-only"])


@pytest.mark.pythons("system")
@NATIVE_OR_NOT
@pytest.mark.ways("ptrace")
def test_only_the_collecting_thread_is_marked(python, options):
    with python.start("marked_waits.py", "sleeping finalizer") as target:
        stacks = sample_at_least(200, target, "--mode", "wall", *options, seconds=0.2, rate=1000)
        assert COLLECTION not in run(PSTACK, *options, target.pid).stdout
    assert count_of(stacks, "bystander") and not count_of(stacks, "bystander", COLLECTION)
    assert count_of(stacks, "collect_and_sleep", COLLECTION) == count_of(stacks, "collect_and_sleep") > 0


@pytest.mark.pythons("system")
@NATIVE_OR_NOT
def test_a_finalizer_in_c_that_has_let_go_of_the_gil_is_in_the_collection(python, options):
    with python.start("marked_waits.py", "finalizer in C").wait_until_blocked() as target:
        stacks = sample_at_least(20, target, "--mode", "wall", *options, seconds=0.1, rate=500)
    assert set(map(outline, stacks)) == {("<module>", COLLECTION)}


@pytest.mark.pythons("system")
@pytest.mark.ways()
def test_what_earlier_collections_left_on_a_stack_is_no_collection(python):
    with python.start("marked_waits.py", "leftovers") as target:
        stacks = sample_at_least(200, target, "--python-only", seconds=0.2, rate=1000)
    assert count_of(stacks, "outside_collections") and not count_of(stacks, "outside_collections", COLLECTION)


@pytest.mark.slow
@pytest.mark.pythons("system", "conda-2.7", "conda-3.6", "conda-3.13", "conda-3.15", "pypy-3.9")
@pytest.mark.ways("ptrace")
def test_rivals_wait_for_the_gil(python):
    with python.start("marked_waits.py", "rivals") as target:
        stacks = sample_at_least(300, target, "--mode", "wall", seconds=0.2, rate=1000, until=has_seen(GIL))
        raw = sample_at_least(50, target, "--mode", "wall", "--raw-names", seconds=0.1, rate=1000)
        assert GIL not in run(PSTACK, target.pid).stdout
    assert count_of(stacks, GIL) and not count_of(raw, GIL)
    assert all(stack[-1] == GIL and "futex" not in stack[-2] for stack in stacks if GIL in stack)


@pytest.mark.pythons("system")
def test_a_sleeper_goes_from_a_locks_wait_to_the_gils(python):
    with python.start("marked_waits.py", "lock and GIL").wait_until_blocked() as target:
        before = sample_at_least(100, target, "--mode", "wall", seconds=0.1, rate=200)
        with start_sampler(target, "--mode", "wall", "--python-only", "-f", "folded") as sampler:
            wait_for_ticks(sampler, 200)
            target.ask()
            target.wait_until_blocked()
            wait_for_ticks(sampler, 50)
            sampler.terminate()
            across = parse_folded(finish(sampler)[0])
        after = sample_at_least(100, target, "--mode", "wall", seconds=0.1, rate=200)
    waiter = "wait_for_lock_and_then_gil"
    assert count_of(before, waiter) and not count_of(before, GIL)
    assert count_of(across, waiter) > count_of(across, waiter, GIL) == count_of(across, GIL) > 0
    assert count_of(after, waiter) == count_of(after, waiter, GIL) == count_of(after, GIL) > 0
