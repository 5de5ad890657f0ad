"""A generated kernel that nothing describes keeps its callers."""

import json
import re
from pathlib import Path

import pytest

from harness import PSTACK, Target, build, dump, functions, perf_map, run, run_gdb, sample_at_least, wait_until, walks

GENERATED = "<generated code>"
KERNEL_INSTRUCTIONS = 22
ADVICE = "ONEDNN_JIT_PROFILE=2"
IN_TWO_THREADS = """import ctypes, sys, threading
run_kernels = ctypes.CDLL(sys.argv[1]).run_kernels
threading.Thread(target=run_kernels, args=(b"plain", 100000)).start()
run_kernels(b"plain", 100000)"""


def callers_at_each_step(kind):
    """The three innermost frames outside generated code, at each of its instructions."""
    with Target(build("generated_kernels", "generated_kernels.c", "-fno-ipa-cp"), kind).wait_until_spinning() as target:
        stacks = [stack for stack in walks(target, "step", 120) if stack[0][0] == "jit"]
    assert len({stack[0][1] for stack in stacks}) == KERNEL_INSTRUCTIONS
    return [[name if kind != "gap" else "<gap>" for kind, _, name in stack if kind != "jit"][:3] for stack in stacks]


@pytest.mark.parametrize("kind", ["plain", "jumped to"])
def test_a_kernel_has_its_true_callers_at_every_instruction(kind):
    assert all(callers == ["convolve", "run_kernels", "main"] for callers in callers_at_each_step(kind))


def test_a_kernel_that_cannot_be_followed_has_a_gap_and_no_false_caller():
    assert set(map(tuple, callers_at_each_step("opaque"))) == {("<gap>",), ("convolve", "run_kernels", "main")}


@pytest.mark.pythons("system")
def test_samples_in_kernels_reach_their_python_frames(python):
    library = build("libdnnl.so.3", "generated_kernels.c", "-shared", "-fPIC", "-fno-ipa-cp")
    with Target(python.path, "-c", IN_TWO_THREADS, library) as target:
        target.read_line()
        stacks = sample_at_least(300, target, seconds=0.2, until=lambda stacks: {"<module>", "Thread._bootstrap"} == {
            functions(stack)[0] for stack in stacks if stack[-1] == GENERATED})
        result = run(PSTACK, "--json", target.pid)
    for stack in stacks:
        if GENERATED in stack[-1]:
            assert [frame for frame in stack if GENERATED not in frame][-2:] == ["run_kernels", "convolve (guessed)"]
    assert all(thread["complete"] for thread in json.loads(result.stdout)["threads"])
    assert result.stderr.count(ADVICE) == 1


def start_pytorch(python, names_kernels, *arguments):
    return python.start("generated_kernels.py", *arguments, env={"ONEDNN_JIT_PROFILE": "2" if names_kernels else "0"})


def start_of_libtorch(target):
    return int(re.search(r"^(\w+)-.*/libtorch_cpu\.so$", Path(f"/proc/{target.pid}/maps").read_text(), re.M)[1], 16)


@pytest.mark.pythons("large")
@pytest.mark.parametrize("names_kernels", [False, True], ids=["nameless", "named"])
def test_pytorchs_kernels_lie_under_their_operators(python, names_kernels):
    def in_kernels(stacks, root):
        return {stack: count for stack, count in stacks.items()
                if stack[0].startswith(root) and stack[-1].startswith("jit_avx" if names_kernels else GENERATED)}
    with start_pytorch(python, names_kernels) as target:
        stacks = sample_at_least(1000, target, seconds=3, rate=300, until=lambda stacks: in_kernels(stacks, "<module>"))
        if not names_kernels:
            wait_until(lambda: ADVICE in run(PSTACK, target.pid).stderr, "a dump meets a kernel")
    assert not any("no unwind information" in frame for stack in stacks for frame in stack)
    assert all(any(re.match(r"at::native::.*convolution", frame) for frame in stack)
               or "reorder" in str(stack) for stack in in_kernels(stacks, "<module>"))
    assert (workers := in_kernels(stacks, "__kmp_launch_worker")) and all("dnnl::" in stack[-2] for stack in workers)


@pytest.mark.pythons("large")
@pytest.mark.parametrize("gdb", ["gdb-system"], indirect=True)
def test_pytorchs_kernels_have_the_callers_that_gdb_sees_at_their_entries(python, gdb):
    with start_pytorch(python, True, "one step") as target:
        entries = [line.split()[0] for line in perf_map(target.pid).read_text().splitlines()]
        start = start_of_libtorch(target)
        commands = [*(f"break *0x{entry}" for entry in entries), f"enable count 4 1-{len(entries)}",
                    f"shell echo > /proc/{target.pid}/fd/0", *["continue", "x/gx $sp"] * 4 * len(entries)]
        outputs = run_gdb(gdb, ["-iex", "set auto-solib-add off", "-p", target.pid], *commands, plugin=False)
        truth = {int(word, 16) - start for word in re.findall(r"^0x\w+:\s+(0x\w+)$", "".join(outputs), re.M)}
    found = []

    def find_more():
        for thread in dump(target)["threads"]:
            if thread["frames"] and thread["frames"][0]["kind"] == "jit":
                found.append(next(frame for frame in thread["frames"] if frame["kind"] != "jit"))
        return len(found) >= 12
    with start_pytorch(python, names_kernels=False) as target:
        wait_until(find_more, "dumps have met enough kernels")
    assert all(frame["guessed"] for frame in found)
    assert {int(frame["module_offset"], 16) for frame in found} <= truth
