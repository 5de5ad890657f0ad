"""Libraries that change while they are sampled."""

import json
import shutil

import pytest

from harness import (SAMPLER, TARGETS, build, causes, functions, names, parse_folded, run, sample, sample_at_least,
                     wait_for_dump, wait_until)

SLOW_TURNS = (15, 10_000_000)  # turns, and rounds of work in each
FAST_TURNS = (600, 300_000)  # about as long as a listing of the mappings
# With layers on two file systems, stat and the memory map name different devices.
ON_OVERLAY = ["unshare", "--mount", "sh", "-ec", """mkdir layer upper work; mount -t tmpfs none layer; cp *.so layer
mount -t overlay none -o lowerdir=layer,upperdir=upper,workdir=work,xino=off layer; cd layer; exec "$@" """, "sh"]


def library(name, rounds):
    return build(f"lib{name}.so", "swapped.c", "-shared", "-fPIC", f"-DFUNCTION=in_{name}", f"-DROUNDS={rounds}",
                 "-Wl,-z,separate-code")  # so that its first page holds no code


@pytest.mark.parametrize("pace, wrapper", [
    pytest.param(SLOW_TURNS, [], id="slow"), pytest.param(FAST_TURNS, [], id="fast"),
    pytest.param(FAST_TURNS, ON_OVERLAY, id="overlay", marks=pytest.mark.needs("root", "unshare"))])
@pytest.mark.ways
def test_libraries_that_take_turns_at_one_address(system_python, capture, tmp_path_factory, pace, wrapper):
    turns, rounds = pace
    libraries = [library(name, rounds) for name in ("first", "second")]
    right = {("call_first", "in_first"), ("call_second", "in_second")}

    def record():
        directory = tmp_path_factory.mktemp("turns")
        for original in libraries:
            shutil.copy(original, directory)
        result = run(SAMPLER, "--capture", capture, "-r", 1000, "-f", "folded", "--", *wrapper, system_python.path,
                     TARGETS / "work.py", "swap_libraries", turns, "./libfirst.so", "./libsecond.so",
                     cwd=directory)
        calls = {tuple(stack[-2:]) for stack in map(functions, parse_folded(result.stdout))
                 if stack[-1].startswith("in_")}
        assert calls <= right
        # Now and then the interpreter maps memory of its own where a library was.
        return result.stderr.startswith("1\n") and calls
    wait_until(lambda: record() == right, "both are met at one address")


@pytest.mark.ways("kernel")
def test_plugin_loses_its_first_samples_only_if_it_is_loaded_during_the_recording(system_python, tmp_path):
    def unchecked(stats):
        return sum(count for reason, count in causes(stats, "samples_dropped").items() if "new to us" in reason)
    plugin = library("first", 10 * SLOW_TURNS[1])
    with system_python.start("work.py", "alter_library", "not at all", plugin) as target:
        assert not unchecked(sample(target).stats)

    def launch():
        run(SAMPLER, "--capture", "kernel", "-r", 1000, "--stats", tmp_path / "stats", "--", system_python.path, "-c",
            f"import ctypes; ctypes.CDLL('{plugin}').in_first()")
        return json.loads((tmp_path / "stats").read_text())
    # On a crowded machine the plugin may be there before the interpreter is found.
    wait_until(lambda: unchecked(launch()), "the plugin's first samples are dropped for that cause")


@pytest.mark.parametrize("how", ["patched", "wiped", "unmapped"])
def test_library_whose_start_is_altered(system_python, how):
    with system_python.start("work.py", "alter_library", how, library("first", SLOW_TURNS[1])) as target:
        wait_for_dump(target, lambda process: names(process["threads"][0])[:2] == ["in_first", "call_first"])
        stacks = sample_at_least(50, target, rate=500)
    assert functions(stacks.most_common(1)[0][0])[-2:] == ["call_first", "in_first"]
