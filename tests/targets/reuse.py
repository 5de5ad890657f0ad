"""Runs function_0 under caller_0, frees it, runs function_1 under caller_1 in its place, and so on."""
import gc
import select
import sys

import native
from truth import say

SOURCES = ["def function_%d(time):\n    native.watch_clock(time, 0)\n" % number for number in (0, 1)]
names_by_address = {}


def caller_0(function):
    function(int(sys.argv[1]))


def caller_1(function):
    function(int(sys.argv[1]))


def run_once(number):
    scope = {"native": native}
    exec(compile(SOURCES[number], "file_%d.py" % number, "exec"), scope)
    function = scope.pop("function_%d" % number)
    names_by_address.setdefault(id(function.__code__), set()).add(number)
    (caller_0, caller_1)[number](function)


say("ready")
while not select.select([sys.stdin], [], [], 0)[0]:
    # An uneven pattern, so that the two cannot settle on an address each.
    for number in (0, 1, 1, 0, 1):
        run_once(number)
        if "free-threading" in sys.version:  # there only the collector frees code
            gc.collect()
say(sum(len(names) == 2 for names in names_by_address.values()))
