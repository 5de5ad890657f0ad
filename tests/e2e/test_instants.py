"""A stack is true at whichever instruction the thread is stopped."""

import collections

import pytest

from harness import functions, has_seen, sample, sample_at_least, wait_until, walks

CALLS = {("<module>", "loop"), ("loop", "a"), ("loop", "b"), ("loop", "say")}
for letter in "ab":
    CALLS |= {(letter, f"{letter}2"), (letter, f"{letter}_items"), (f"{letter}_items", f"{letter}2"),
              (letter, "through_c"), ("through_c", f"{letter}2")}
MID_YIELD = "a generator is in the middle of returning to its caller"
KNOWN = {name for call in CALLS for name in call}


def check_pairs_stack(root_first):
    chain = [name for name in root_first if name in KNOWN]
    assert chain[:2] == ["<module>", "loop"], root_first
    assert set(zip(chain, chain[1:])) <= CALLS, root_first
    assert not ({"a", "a2", "a_items"} & set(chain) and {"b", "b2", "b_items"} & set(chain)), root_first
    return tuple(chain[2:])


@pytest.mark.slowest
def test_no_torn_samples(python):
    with python.start("pairs.py") as target:
        stacks = sample_at_least(3000, target, until=has_seen("a2", "b2"))
    assert not [stack for stack in stacks if any(frame.startswith("<gap") for frame in stack)]
    chains = {check_pairs_stack(functions(stack)) for stack in stacks}
    assert {"a2", "b2"} <= {chain[-1] for chain in chains if chain}


@pytest.mark.pythons("system", "conda-3.8", "conda-3.12", "conda-3.14t")
@pytest.mark.slowest
def test_no_torn_samples_without_unwinding(python):
    with python.start("pairs.py") as target:
        stacks = sample_at_least(6000, target, "--python-only")
    for stack in stacks:
        check_pairs_stack(functions(stack))


# In 3.11 the window is a few instructions, on which an interrupt may never land.
@pytest.mark.pythons("conda-3.12")
def test_samples_that_only_unwinding_could_repair_are_dropped_and_counted(python):
    def some_are_dropped():
        stacks, stats = sample(target, "--python-only", rate=4000)
        assert sum(stacks.values()) == stats["samples"]
        for stack in stacks:
            check_pairs_stack(functions(stack))
        return any(cause["of"] == "samples_dropped" and "only unwinding" in cause["reason"]
                   for cause in stats["causes"])

    with python.start("pairs.py") as target:
        wait_until(some_are_dropped, "a sample meets the start of a call")


def check_stepped_stack(stack):
    not_native = [name for kind, _, name in stack if kind != "native"]
    if not_native[1:] == [MID_YIELD]:
        # A sampler tries again, but a process that is stopped there has no link to the generator's caller.
        assert not_native[0] in ("a_items", "b_items")
        return MID_YIELD
    assert not [frame for frame in stack if frame[0] == "gap"], stack
    return check_pairs_stack([name for _, _, name in reversed(stack)])


@pytest.mark.slowest
def test_every_instruction_of_calls_and_returns(python):
    chains = collections.Counter()

    # Stepping starts anywhere in the loop, whose length differs from build to build.
    def step_on():
        chains.update(check_stepped_stack(stack) for stack in walks(target, "step", 4000, compare=False))
        return all((letter, via, f"{letter}2") in chains for letter in "ab" for via in ("through_c", f"{letter}_items"))

    with python.start("pairs.py").wait_until_spinning() as target:
        wait_until(step_on, "every kind of call was stepped through")
    assert chains[MID_YIELD] < sum(chains.values()) / 200


@pytest.mark.pythons("system", "conda-3.9", "conda-3.15")
@pytest.mark.slow
def test_cached_walk_equals_the_direct_one_at_random_stops(python):
    with python.start("busy.py").wait_until_spinning() as target:
        stops = walks(target, "random", 2000)
    assert len({cached[0] for cached in stops}) > 500, "the stops were not spread over the code"
    for cached in stops:
        assert ("python", "<module>") in [(kind, name) for kind, _, name in cached]
        assert not [frame for frame in cached if frame[0] == "gap"], cached


@pytest.mark.pythons("debian-13")
def test_every_instruction_of_a_call_that_links_its_shim_frame_before_marking_it(python):
    """GCC 14 orders the stores so."""
    test_every_instruction_of_calls_and_returns(python)
