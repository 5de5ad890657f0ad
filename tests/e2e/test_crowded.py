"""A CPU profile is true while other programs keep every core busy."""

import math

import pytest

from harness import sample_at_least
from trials import WORKLOADS, crowded_machine, start_workload, true_and_shown_share

SAMPLES = 1500
PROMISED_ERROR = {"kernel": 0.05, "ptrace": 0.10}
DEVIATIONS = 3  # of chance, beyond the promise


@pytest.mark.parametrize("workload", WORKLOADS)
def test_shares_agree_with_the_targets_own_clocks(system_python, capture, workload):
    with start_workload(system_python, workload) as target, crowded_machine():
        true, shown = true_and_shown_share(target, lambda: sample_at_least(SAMPLES, target, seconds=2, rate=1000))
    noise = DEVIATIONS * math.sqrt(true * (1 - true) / SAMPLES)
    assert shown == pytest.approx(true, abs=PROMISED_ERROR[capture] + noise)
