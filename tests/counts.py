"""The line of counts that a run of the tests ends with."""

import collections
import re

SUMMARY = re.compile(r"(?P<passed>\d+) passed, (?P<failed>\d+) failed, (?P<skipped>\d+) skipped")
ONE_FAILURE = collections.Counter(failed=1)


def read_counts(lines, show):
    """Calls `show` with every other line. A run that prints no counts is one failure."""
    counts = ONE_FAILURE
    for line in lines:
        if summary := SUMMARY.fullmatch(line.strip()):
            counts = collections.Counter({name: int(count) for name, count in summary.groupdict().items()})
        else:
            show(line)
    return counts


def describe(counts):
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in SUMMARY.groupindex)
