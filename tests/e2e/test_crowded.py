"""A CPU profile is true while other programs keep every core busy."""

import math

import pytest

from harness import SAMPLER, run, sample_at_least
from trials import WORKLOADS, crowded_machine, start_workload, true_and_shown_share

SAMPLES = 1500
PROMISED_ERROR = {"kernel": 0.05, "ptrace": 0.10}
DEVIATIONS = 3  # of chance, beyond the promise
FEW_WATCHES = 50  # of 1,000 ticks, of which over 100 meet the call
TRIES = 3  # on a crowded machine, chance can hide that a call is brief


@pytest.mark.parametrize("workload", WORKLOADS)
@pytest.mark.slowest
def test_shares_agree_with_the_targets_own_clocks(system_python, capture, workload):
    with start_workload(system_python, workload) as target, crowded_machine():
        true, shown = true_and_shown_share(target, lambda: sample_at_least(SAMPLES, target, seconds=2, rate=1000))
    noise = DEVIATIONS * math.sqrt(true * (1 - true) / SAMPLES)
    assert shown == pytest.approx(true, abs=PROMISED_ERROR[capture] + noise)


@pytest.mark.ways("ptrace")
def test_brief_calls_are_seldom_watched(system_python, capture):
    """A watch outlasts such a call, and so moves its sample to the code after it."""
    def count_watches():
        log = run(SAMPLER, "-p", target.pid, "--capture", capture, "--debug", "-d", 4, "-r", 250).stderr
        return log.count("watched thread")

    with start_workload(system_python, "query") as target:
        assert any(0 < count_watches() < FEW_WATCHES for _ in range(TRIES))
