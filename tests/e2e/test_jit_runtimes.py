"""The real producers of generated code."""

import json
import re

import pytest

from harness import (PSTACK, TARGETS, Target, dump, functions, has_gap, has_seen, is_subsequence, line_of, main_thread,
                     names, only, run, sample_at_least, share_of_samples, wait_until, walks)
from matrix import JIT_BUILDS

JIT = {"PYTHON_JIT": "1"}
SHORT_LOOP = {"STEPS": "4"}
JITDUMP_BUILDS = ("conda-3.13", "conda-3.14", "conda-3.15")
HOT_LOOP_CHAINS = [["<module>", "main", *rest]
                   for rest in ([], ["outer"], ["outer", "inner"], ["outer", "called_back"])]


def python_chain(stack):
    return functions([frame for frame in stack if ".py" in frame and "/" in frame and not frame.startswith("py::")])


def is_whole_hot_loop(stack):
    chain = python_chain(stack)
    if chain[-1:] == ["called_back"]:
        line = line_of("hot_loop.py", "line: called_back")
        if not is_subsequence([f"outer ({TARGETS}/hot_loop.py:{line})", "native_call", "through_c"], stack):
            return False
    return chain in HOT_LOOP_CHAINS and not has_gap(stack)


@pytest.mark.pythons(*JIT_BUILDS)
@pytest.mark.slowest
def test_samples_of_cpythons_jit(python):
    with python.start("hot_loop.py", env=JIT) as target:
        assert share_of_samples(target, is_whole_hot_loop) >= 0.999
        stacks = sample_at_least(500, target)
        unwound_nothing = sample_at_least(100, target, "--python-only")
    assert not [stack for stack in stacks if {"<generated code>", "py::jit:executor", "_PyJIT_Entry"} & set(stack)]
    assert sum(count for stack, count in stacks.items() if ":~" in ";".join(stack)) > sum(stacks.values()) / 2
    assert all(":~" in stack[-1] or stack[-1].endswith(".py)") for stack in unwound_nothing)


@pytest.mark.pythons(*JIT_BUILDS)
@pytest.mark.slow
def test_lines_are_exact_when_the_jit_is_off(python):
    with python.start("hot_loop.py") as target:
        stacks = sample_at_least(100, target) + sample_at_least(100, target, "--python-only")
    assert not [stack for stack in stacks if ":~" in ";".join(stack)]


@pytest.mark.pythons(*JIT_BUILDS)
@pytest.mark.parametrize("how", ["poll", "epoll", "spin"])
def test_dump_under_cpythons_jit(python, how):
    with python.start("hot_loop.py", how, env=JIT) as target:
        target.wait_until_spinning() if how == "spin" else target.wait_until_blocked()
        thread = main_thread(target, "--all-frames")
        text = run(PSTACK, target.pid).stdout
    assert thread["complete"] and only(thread, "jit"), thread
    marks = [(frame["function"], frame.get("jit"), frame.get("line_approximate")) for frame in only(thread, "python")]
    assert marks == [("rest", None, None), ("outer", True, None), ("main", None, None), ("<module>", None, None)]
    line = line_of("hot_loop.py", "line: last")
    assert re.search(rf"native_call.*\n  py  outer .*hot_loop.py:{line}  \(jit\)\n", text)


def step_until(target, has_all):
    """Gives every stack on the way, as (kind, name) pairs."""
    stacks = []

    def step_on():
        stacks.extend([(kind, name) for kind, _, name in stack] for stack in walks(target, "step", 2000, False))
        return has_all(stacks)
    wait_until(step_on, "all the generated code was stepped through")
    walks(target, "random", 100)
    for stack in stacks:
        assert [name for kind, name in reversed(stack) if kind == "python"] in HOT_LOOP_CHAINS, stack
        assert "gap" not in dict(stack) and ("native", "__libc_start_main") in stack[-3:], stack
    return stacks


@pytest.mark.pythons(*JIT_BUILDS)
@pytest.mark.slowest
def test_every_instruction_of_cpythons_jit(python):
    def has_entered_and_left(stacks):
        # Only the shim has the Python frames right under it.
        in_shim = [stack for stack in stacks if stack[1] == ("python", "called_back") and
                   (stack[0][0] == "jit" or stack[0][1] == "_PyJIT_Entry")]
        return len(in_shim) > 30

    with python.start("hot_loop.py", env={**JIT, **SHORT_LOOP}).wait_until_spinning() as target:
        stacks = step_until(target, has_entered_and_left)
    assert sum(stack[0][0] == "jit" for stack in stacks) > len(stacks) / 10


def check_perf_trampolines(python, variable):
    with python.start("hot_loop.py", env={variable: "1", **SHORT_LOOP}).wait_until_spinning() as target:
        assert share_of_samples(target, is_whole_hot_loop) >= 0.999
        step_until(target, lambda stacks: sum(stack[0][0] == "jit" for stack in stacks) >= 10)
        everything = main_thread(target.stop(), "--all-frames")
        assert not only(main_thread(target), "jit")
    assert len(only(everything, "jit")) >= 2 and not any(frame.get("jit") for frame in everything["frames"])
    return only(everything, "jit")


@pytest.mark.pythons("conda-3.12", *JITDUMP_BUILDS, "conda-3.14t")
@pytest.mark.slow
def test_perf_trampolines(python):
    trampolines = check_perf_trampolines(python, "PYTHONPERFSUPPORT")
    assert trampolines[-1]["function"] == f"py::<module>:{TARGETS}/hot_loop.py"


@pytest.mark.pythons(*JITDUMP_BUILDS)
@pytest.mark.slow
def test_perf_trampolines_with_a_jitdump(python):
    check_perf_trampolines(python, "PYTHON_PERF_JIT_SUPPORT")


@pytest.mark.pythons("science")
def test_numba(python):
    with python.start("numba_loop.py") as target:
        assert share_of_samples(target, lambda stack: python_chain(stack)[:2] == ["<module>", "main"]
                                and not has_gap(stack)) >= 0.999
        (hottest, _), = sample_at_least(100, target).most_common(1)
    assert python_chain(hottest) == ["<module>", "main", "compute"]
    assert functions(hottest[-3:]) == ["compute", "middle", "leaf"]


@pytest.mark.pythons("science")
@pytest.mark.slowest
def test_numba_functions_without_unwind_information(python):
    def is_right(stack):
        compiled = " ".join(name for name in stack if name in ("waves", "wave", "elementwise"))
        if "wave" in stack and not re.fullmatch("waves waves( wave){1,4}", compiled):
            return False
        return python_chain(stack)[:2] == ["<module>", "main"] and not has_gap(stack) and "guessed" not in str(stack)

    with python.start("numba_plain.py", env={"OPENBLAS_NUM_THREADS": "1"}) as target:
        assert share_of_samples(target, is_right) >= 0.999
        sample_at_least(1000, target, until=has_seen("elementwise", "wave"))
        stops = walks(target, "random", 500)
    for stack in stops:
        assert "gap" not in [kind for kind, _, _ in stack], stack


@pytest.mark.pythons("science")
def test_numba_calls_back_into_python(python):
    with python.start("numba_loop.py", "rest") as target:
        thread = main_thread(target.wait_until_blocked([target.pid]))
    assert thread["complete"]
    assert is_subsequence(["native_stay", "rest", "__main__::middle", "Dispatcher_call", "compute"], names(thread))
    middle = thread["frames"][names(thread).index("__main__::middle")]
    assert middle["kind"] == "jit" and middle["file"].endswith("numba_loop.py")
    assert middle["line"] == line_of("numba_loop.py", "line: call_back")


def is_kernel(name):
    return name.startswith("dgemm_kernel")


# Newer processors get kernels that are written in C.
OPENBLAS = {"OPENBLAS_CORETYPE": "Nehalem", "OPENBLAS_NUM_THREADS": "1"}


@pytest.mark.pythons("science")
def test_matrix_product_is_charged_to_its_kernel_and_line(python):
    line = f"multiply ({TARGETS}/matrix_product.py:{line_of('matrix_product.py', 'line: product')})"

    def is_right(stack):
        if is_kernel(stack[-1]) and not (stack[-2].startswith("<gap") and line in stack):
            return False
        return python_chain(stack)[:2] == ["<module>", "main"]

    with python.start("matrix_product.py", env=OPENBLAS) as target:
        assert share_of_samples(target, is_right) >= 0.999
        (hottest, _), = sample_at_least(200, target).most_common(1)
    assert hottest[-1] == "dgemm_kernel_NEHALEM" and "cblas_dgemm (guessed)" in hottest


@pytest.mark.pythons("science")
def test_no_earlier_callee_is_taken_for_a_kernels_caller(python):
    with python.start("matrix_product.py", "svd", env={**OPENBLAS, "OPENBLAS_CORETYPE": "Sandybridge"}) as target:
        stacks = [functions(stack) for stack in sample_at_least(2000, target) if has_gap(stack)]
    callers = {stack[-3] for stack in stacks if is_kernel(stack[-1])}
    assert callers and not [name for name in callers if re.search("copy|beta|gemv|memory", name)]


@pytest.mark.pythons("science")
def test_worker_thread_of_openblas_ends_in_a_gap(python):
    def worker_in_kernel():
        threads = dump(target, "--all-frames")["threads"][1:]
        return next((names(thread) for thread in threads if is_kernel(names(thread)[0])), None)

    with python.start("matrix_product.py", env={**OPENBLAS, "OPENBLAS_NUM_THREADS": "2"}) as target:
        assert wait_until(worker_in_kernel, "a worker multiplies")[1:] == ["<gap>"]


NODE_FUNCTION = r"\w+:[*^~]'?(outer|middle|inner) "


def share_with_chain(target, pattern, root):
    """Of the samples in the innermost of the three hot functions."""
    def is_right(stack):
        chain = [match[1] for frame in stack if (match := re.match(pattern, frame))]
        return chain == ["outer", "middle", "inner"] and root in stack and not has_gap(stack)
    return share_of_samples(target, is_right, only_if=lambda stack: any("inner" in frame for frame in stack),
                            count=2000)


@pytest.mark.needs("node")
@pytest.mark.parametrize("tier", [("--no-turbo-inlining",), ("--no-opt",), ("--no-opt", "--no-sparkplug")],
                         ids=" ".join)
def test_node(tier, tmp_path):
    flags = ("--perf-basic-prof", "--interpreted-frames-native-stack", "--no-maglev")
    with Target("node", *flags, *tier, TARGETS / "hot.js", cwd=tmp_path) as target:
        assert share_with_chain(target, NODE_FUNCTION, "node::Start") >= 0.99
        assert not run(PSTACK, target.pid).stderr


@pytest.mark.needs("node")
def test_nodes_jitdump(tmp_path):
    with Target("node", "--perf-prof", "--no-turbo-inlining", TARGETS / "hot.js", "flush", cwd=tmp_path) as target:
        assert share_with_chain(target, NODE_FUNCTION, "node::Start") >= 0.99
        frames = only(main_thread(target), "jit")
    # Some versions write garbage for the file names, and then no line is to be believed.
    assert all(frame["file"].endswith(".js") or frame["file"].startswith("node:") for frame in frames
               if "file" in frame and "hot.js" in frame["function"])


@pytest.mark.needs("node")
def test_node_without_a_map_gets_a_notice():
    with Target("node", TARGETS / "hot.js").wait_until_spinning() as target:
        result = run(PSTACK, "--json", target.pid)
    assert "--perf-basic-prof" in result.stderr and not json.loads(result.stdout)["threads"][0]["complete"]
