"""Children that have not called exec yet, and children that end while we learn them."""

import re
import types

import pytest

from harness import (CPU, SAMPLER, build, functions, only, parse_folded, run, sample, sample_at_least, syscall_of,
                     wait_for_dump)

SPAWN_OFTEN = "import subprocess, sys\nfor _ in range(600): subprocess.run(['true'], {})"


def start(python, how, spins):
    return python.start("spawner.py", build("libvforks.so", "vforks.c", "-shared", "-fPIC"), how, int(spins))


@pytest.mark.parametrize("how", ["by_vfork", "on_own_stack"])
def test_childs_time_goes_to_the_call_that_spawned_it(system_python, capture, how):
    # On Arm clone is a leaf, and the parent cannot be stopped in it.
    loses_caller = (CPU, capture, how) == ("aarch64", "ptrace", "on_own_stack")
    with start(system_python, how, spins=True) as target:
        stacks = sample_at_least(100, target, "--subprocesses", rate=1000)
        assert not sample(target, seconds=0.1).stacks
    for stack in stacks:
        assert stack[0].startswith(f"process {target.pid} ") and ("<gap" in "".join(stack)) == loses_caller
        assert {"spawn", "clone" if loses_caller else how} <= set(functions(stack))


def test_child_that_shares_memory_for_good_has_its_own_time(system_python):
    with start(system_python, "side_by_side", spins=True) as target:
        stacks = sample_at_least(100, target, "--subprocesses", rate=1000)
    assert not [stack for stack in stacks if "pause" in stack]
    assert [stack for stack in stacks if stack[0].startswith(f"process {target.greeting} ") and "linger" in stack]


def test_child_that_waits_takes_no_cpu(system_python):
    with start(system_python, "by_vfork", spins=False) as target:
        wait_for_dump(types.SimpleNamespace(pid=int(target.greeting)), lambda child: child["threads"][0].get("syscall"))
        assert not sample(target.wait_until_blocked(), "--subprocesses", seconds=0.1).stacks


@pytest.mark.pythons("conda-3.9", "conda-3.13")
def test_dump_of_a_child_before_its_exec(python):
    with start(python, "by_vfork", spins=False) as target:
        child = types.SimpleNamespace(pid=int(target.greeting))
        pause = syscall_of("pause")
        (thread,) = wait_for_dump(child, lambda process: process["threads"][0].get("syscall") == pause)["threads"]
    assert thread["complete"] and only(thread, "python")[0]["function"] == "spawn"


@pytest.mark.pythons("conda-3.13")
@pytest.mark.ways
@pytest.mark.parametrize("options", ["", "preexec_fn=int"], ids=["vfork", "fork"])
@pytest.mark.slowest
def test_short_lived_children_bring_no_false_words(python, capture, options):
    result = run(SAMPLER, "--subprocesses", "-r", 1000, "-f", "folded", "--capture", capture, "--",
                 python.path, "-c", SPAWN_OFTEN.format(options))
    assert not re.search("CPython|looks like Python|mostly blocked", result.stderr)
    assert not re.search(r"\+0x[0-9a-f]{9}", result.stdout) and parse_folded(result.stdout)
