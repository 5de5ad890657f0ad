"""PyPy: interpreted, compiled and inlined frames."""

import ast
import collections
import functools
import json
import re
import zlib
from pathlib import Path

import pytest

from harness import (CPU, PSTACK, TARGETS, build, dump, functions, has_gap, has_seen, is_subsequence, line_of,
                     main_thread, names, only, run, sample_at_least, share_of_samples, wait_until, walks)

BUILDS = ("pypy-system", "pypy-3.6", "pypy-3.7", "pypy-3.8", "pypy-3.9") if CPU == "x86_64" else ("pypy-system",)
OLDEST_AND_NEWEST = ("pypy-3.6", "pypy-3.9") if CPU == "x86_64" else BUILDS
NEWEST = BUILDS[-1]
# The JIT for Arm does not, so there a stack of running code may end at a caller.
JIT_RECORDS_INLINING = CPU == "x86_64"
ONLY_INLINED = ("even", "numbers", "fail", "leaf_task")
WORKLOADS = TARGETS / "pypy_workloads.py"
TINY_NURSERY = {"PYPY_GC_NURSERY": "128KB"}

Function = collections.namedtuple("Function", "lines calls")


@functools.cache
def source():
    """For each function, its lines, and those on which it calls each name."""
    tree = ast.parse(WORKLOADS.read_text())
    found = {}
    for node in [*(node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))),
                 tree.body[-1]]:
        calls = collections.defaultdict(set)
        for call in ast.walk(node):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
                calls[call.func.id].add(call.lineno)
        found[getattr(node, "name", "<module>")] = Function(range(node.lineno, node.end_lineno + 1), calls)
    return found


Frame = collections.namedtuple("Frame", "function file line exact")


def python_frames(stack):
    matches = [re.fullmatch(r"(\S+) \((/.*?|<.*?>)(?::(~?)(\d+))?\)", frame) for frame in stack]
    return [Frame(match[1], match[2], int(match[4] or 0), match[3] == "") for match in matches if match]


def is_sound_call(caller, callee, workload):
    # The library's own calls are not checked, nor those that a finalizer makes.
    if not {caller.file, callee.file} <= {str(WORKLOADS), "<string>"}:
        return True
    if caller.function.startswith(("made_", "helper_")):
        number = caller.function.split("_")[1]
        return callee.function == (f"helper_{number}" if caller.function.startswith("made_") else "inner")
    called = {workload: "workload", "__await__": "Pause"}.get(callee.function,
                                                              re.sub(r"made_\d+", "made", callee.function))
    if (caller.function, called) == ("recompilation", "<module>"):
        called = "exec"
    lines = source()[caller.function].calls.get(called, ())
    return bool(lines) and (not caller.exact or caller.line in lines)


def is_sound(stack, workload):
    frames = python_frames(stack)
    return (all(is_sound_call(caller, callee, workload) for caller, callee in zip(frames, frames[1:]))
            and all(not frame.line or frame.line in source()[frame.function].lines
                    for frame in frames if frame.file == str(WORKLOADS)))


def start(python, workload, env=None, options=()):
    return python.start("pypy_workloads.py", workload, path=TARGETS, env=env, options=options)


def share(stacks, condition):
    return sum(count for stack, count in stacks.items() if condition(stack)) / sum(stacks.values())


def is_in_hot_loop(stack):
    chain = [frame.function for frame in python_frames(stack)]
    return (chain == ["<module>", "main", "hot", "outer", "inner"][:max(2, len(chain))] and not has_gap(stack)
            and is_sound(stack, "hot"))


@pytest.mark.cpu("x86_64")
@pytest.mark.pythons(*BUILDS)
@pytest.mark.slowest
def test_hot_loop_with_an_inlined_call(python):
    def in_inner():
        process = dump(target)
        return process if names(process["threads"][0])[0] == "inner" else None

    with start(python, "hot") as target:
        assert share_of_samples(target, is_in_hot_loop) >= 0.999
        for options in ([], ["--python-only"]):
            assert share(sample_at_least(200, target, *options), lambda stack: functions(stack)[-1] == "inner") > 0.3
        process = wait_until(in_inner, "it is in the inlined call")
    thread = process["threads"][0]
    assert process["runtimes"] == [
        {"name": "pypy", "version": python.pypy_release, "title": "PyPy{}.{}".format(*python.version)}]
    assert thread["complete"] and thread["gil"] == "held"
    assert names(thread) == ["inner", "outer", "hot", "main", "<module>"]
    marks = [(frame.get("jit"), frame.get("inlined")) for frame in thread["frames"]]
    assert marks[:2] == [(True, True), (True, None)] and marks[-1] == (None, None)
    assert all(frame.get("line_approximate") for frame in thread["frames"][:2] if "line" in frame)


@pytest.mark.cpu("aarch64")
@pytest.mark.pythons(*BUILDS)
def test_hot_loop_whose_inlined_call_is_not_recorded_gets_a_notice(python):
    def in_compiled_code():
        result = run(PSTACK, "--json", target.pid)
        process = json.loads(result.stdout)
        return (process, result.stderr) if process["threads"][0]["frames"][0].get("jit") else None

    with start(python, "hot") as target:
        assert share_of_samples(target, is_in_hot_loop) >= 0.999
        assert share(sample_at_least(200, target, "--python-only"), lambda stack: "outer" in functions(stack)) > 0.9
        process, notices = wait_until(in_compiled_code, "it is in compiled code")
    thread = process["threads"][0]
    assert process["runtimes"] == [
        {"name": "pypy", "version": python.pypy_release, "title": "PyPy{}.{}".format(*python.version)}]
    assert thread["complete"] and thread["gil"] == "held" and names(thread)[-4:] == ["outer", "hot", "main", "<module>"]
    assert all(frame.get("line_approximate") for frame in thread["frames"][:-3] if "line" in frame)
    assert "may end at a caller" in notices and "--jit inlining=0" in notices


def check_workload(python, workload, until, env=None, options=(), sampler_options=(), count=2000):
    with start(python, workload, env, options) as target:
        stacks = sample_at_least(count, target, "--all-frames", *sampler_options, until=until)
    unsound = [stack for stack in stacks if not has_gap(stack) and not is_sound(stack, workload)]
    assert not unsound, "\n".join(f"{stacks[stack]} {python_frames(stack)} {stack[-3:]}" for stack in unsound)
    assert share(stacks, has_gap) < 0.01
    assert workload == "threads" or share(stacks, lambda stack: len(python_frames(stack)) >= 2) > 0.99
    return stacks


@pytest.mark.pythons(*BUILDS)
@pytest.mark.parametrize("workload, innermost", [
    ("recursion", "fibonacci"), ("rotation", "third"), ("bridges", "even"), ("generators", "numbers"),
    ("exceptions", "fail"), ("coroutines", "leaf_task"), ("allocation", "tree"), ("recompilation", "helper")])
@pytest.mark.slowest
def test_every_call_is_in_the_source(python, workload, innermost):
    wanted = innermost if JIT_RECORDS_INLINING or innermost not in ONLY_INLINED else workload

    def has_innermost(stacks):
        return wanted in {re.sub(r"_\d+$", "", frame.function) for stack in stacks for frame in python_frames(stack)}

    def has_outer_lines(stack):
        return [(frame.function, frame.exact) for frame in python_frames(stack)[:2]] == [("<module>", True),
                                                                                         ("main", True)]

    stacks = check_workload(python, workload, has_innermost, TINY_NURSERY if workload == "allocation" else None)
    assert share(stacks, has_outer_lines) > 0.98


@pytest.mark.cpu("aarch64")
@pytest.mark.pythons(*BUILDS)
def test_inlined_calls_that_guards_enclose_are_shown(python):
    def runs_inlined_call(stack):
        return [frame.exact for frame in python_frames(stack)[-2:]] == [False, False]

    stacks = check_workload(python, "allocation", lambda stacks: any(map(runs_inlined_call, stacks)))
    deepest = max(functions(stack).count("tree") for stack in stacks)
    assert deepest <= 13
    # Debian 12's PyPy3.9 spends nine tenths of its time outside compiled code here.
    assert python.version == (3, 9) or (share(stacks, runs_inlined_call) > 0.05 and deepest == 13)


@pytest.mark.cpu("aarch64")
@pytest.mark.pythons(*BUILDS)
def test_every_call_is_shown_after_following_the_notice(python):
    check_workload(python, "exceptions", has_seen("fail", "odd", "inner"), options=["--jit", "inlining=0"])


@pytest.mark.pythons(*BUILDS)
@pytest.mark.slowest
def test_generator_that_delegates_to_its_own_kind_keeps_its_depth(python):
    def depths(stacks):
        chains = [[frame.function for frame in python_frames(stack)] for stack in stacks if not has_gap(stack)]
        return {chain.count("relay") for chain in chains if chain[-1] == "inner"}

    stacks = check_workload(python, "relays", until=depths if JIT_RECORDS_INLINING else has_seen("relays"))
    assert depths(stacks) <= {5}
    assert JIT_RECORDS_INLINING or max(functions(stack).count("relay") for stack in stacks) <= 5


@pytest.mark.pythons(*OLDEST_AND_NEWEST)
@pytest.mark.slowest
def test_frame_whose_trace_is_being_left_has_no_stale_exact_line(python):
    check_workload(python, "leaving", has_seen("relay"), count=8000)


@pytest.mark.pythons(*OLDEST_AND_NEWEST)
def test_old_thread_keeps_its_frames_while_others_end(python):
    with start(python, "short_threads") as target:
        stacks = sample_at_least(15000, target, "--threads", "--mode", "wall", "--python-only")
    of_main = [stack for stack in stacks if stack[0].startswith(f"thread {target.pid} ")]
    assert of_main and not [stack for stack in of_main if "main" not in functions(stack) and not has_gap(stack)]


@pytest.mark.pythons(*OLDEST_AND_NEWEST)
def test_interpreted_frames_have_exact_lines(python):
    def has_every_line_of_inner(stacks):
        return set(source()["inner"].lines[1:]) <= {frame.line for stack in stacks for frame in python_frames(stack)
                                                    if frame.function == "inner"}

    stacks = check_workload(python, "bridges", has_every_line_of_inner, options=["--jit", "off"])
    assert all(frame.exact for stack in stacks for frame in python_frames(stack)[:-1])


@pytest.mark.pythons(*BUILDS)
@pytest.mark.slow
def test_threads_while_another_collects(python):
    def naps(stacks):
        return {functions(stack).count("nap") for stack in stacks if "select" in stack or "clock_nanosleep" in stack}

    def has_every_thread(stacks):
        return naps(stacks) and has_seen("napper", "brief", "tree")(stacks)

    stacks = check_workload(python, "threads", has_every_thread, TINY_NURSERY, sampler_options=["--mode", "wall"])
    assert naps(stacks) == {4}


@pytest.mark.pythons(*OLDEST_AND_NEWEST)
def test_gil_mode(python):
    with start(python, "threads") as target:
        stacks = sample_at_least(500, target, "--mode", "gil")
    assert share(stacks, lambda stack: "tree" in functions(stack)) > 0.1
    assert not [stack for stack in stacks if "select" in stack or "clock_nanosleep" in stack]


@pytest.mark.pythons(*BUILDS)
@pytest.mark.slowest
def test_greenlets_in_a_tight_loop(python):
    def is_sound_piece(stack):
        frames = [frame for frame in python_frames(stack) if frame.file == str(WORKLOADS)]
        return all(is_sound_call(caller, callee, "greenlets") for caller, callee in zip(frames, frames[1:]))

    with start(python, "greenlets") as target:
        stacks = sample_at_least(3000, target, until=has_seen("player", "greenlets"))
    assert not [stack for stack in stacks if not has_gap(stack) and not is_sound_piece(stack)]


@pytest.mark.pythons(*OLDEST_AND_NEWEST)
@pytest.mark.parametrize("workload", ["recursion", "allocation"])
@pytest.mark.slow
def test_every_instruction_reaches_the_root(python, workload):
    def step_on():
        stops.extend(walks(target, "step", 1000, compare=False))
        return sum(next(kind for kind, _, _ in stack if kind != "python") == "jit" for stack in stops) > 800

    with start(python, workload, TINY_NURSERY).wait_until_spinning() as target:
        stops = walks(target, "random", 500)
        wait_until(step_on, "enough compiled code was stepped through")
    for stack in stops:
        shown = [name for _, _, name in stack]
        assert "__libc_start_main" in shown[-3:] and "gap" not in [kind for kind, _, _ in stack], stack
        assert [name for kind, _, name in stack if kind == "python"][-2:] == ["main", "<module>"], stack


@pytest.mark.pythons(*BUILDS)
@pytest.mark.parametrize("ffi", ["cffi", "ctypes"])
@pytest.mark.slow
def test_callback_from_qsort(python, ffi):
    with python.start("pypy_sorting.py", ffi, "rest", path=TARGETS).wait_until_blocked() as target:
        thread = main_thread(target)
    own = [(frame["function"], frame.get("line"), frame.get("line_approximate")) for frame in only(thread, "python")
           if frame["file"].endswith("pypy_sorting.py")]
    assert thread["complete"] and own[:2] == [("compare", line_of("pypy_sorting.py", "line: rest"), None),
                                              ("sort", line_of("pypy_sorting.py", "line: sort"), None)]
    shown = ["qsort" if frame.get("module") == "libc.so.6" else frame.get("function") for frame in thread["frames"]]
    assert is_subsequence(["compare", "qsort", "sort", "<module>"], shown)
    # Of PyPy's own frames one is left, for what it is doing.
    internals = [index for index, frame in enumerate(thread["frames"]) if "libpypy" in frame.get("module", "")]
    assert len(internals) == 1 and internals[0] < shown.index("compare")


@pytest.mark.pythons(*OLDEST_AND_NEWEST)
def test_samples_of_callbacks_are_in_order(python):
    def is_right(stack):
        shown = ["qsort" if re.match("qsort|__GI___qsort|msort", name) else name for name in functions(stack)]
        order = [name for name in shown if name in ("<module>", "sort", "qsort", "compare")]
        return re.fullmatch("<module> sort(( qsort)+( compare)?)?", " ".join(order)) and not has_gap(stack)

    with python.start("pypy_sorting.py", "cffi", path=TARGETS) as target:
        assert share_of_samples(target, is_right, count=3000) >= 0.999


@pytest.mark.pythons(NEWEST)
def test_extension_module(python):
    with python.start("deep.py", 3, "poll", "main", path=python.extension().parent).wait_until_blocked() as target:
        thread = main_thread(target)
    shown = [name for name in names(thread) if name in ("descend", "through_c", "native_stay")]
    assert thread["complete"] and shown == ["native_stay", *["descend", "through_c"] * 3, "descend"]


@pytest.mark.pythons(NEWEST)
def test_native_stack_resumes_at_compiled_code(python):
    def in_kernel():
        thread = main_thread(target, "--all-frames")
        return thread if names(thread)[0] == "kernel" and only(thread, "jit") else None

    library = build("libassembly.so", "assembly.c", "-shared", "-fPIC")
    with python.start("pypy_assembly.py", library, path=TARGETS, options=["--jit", "threshold=20"]) as target:
        thread = wait_until(in_kernel, "compiled code calls the kernel")
    # On Arm only unwinding tells which calls the compiled code has inlined, so those are a second gap.
    assert len(only(thread, "gap")) == (1 if CPU == "x86_64" else 2) and names(thread)[1] == "<gap>"
    assert is_subsequence(["compute", "<module>", "__libc_start_main"], names(thread))


def without_type_names(library):
    contents = bytearray(library.read_bytes())
    for match in re.finditer(b"\x78\xda", contents):
        try:
            if zlib.decompressobj().decompress(contents[match.start():match.start() + 4096]).startswith(b"member0"):
                contents[match.start()] = 0
                return contents
        except zlib.error:
            pass


@pytest.mark.pythons("pypy-system")
def test_build_that_does_not_describe_itself(python, tmp_path):
    library = Path(re.search(r"=> (\S*libpypy\S*)", run("ldd", python.path).stdout)[1])
    (tmp_path / library.name).write_bytes(without_type_names(library))
    with start(python, "recursion", {"LD_LIBRARY_PATH": str(tmp_path)}, ["--jit", "off"]) as target:
        result = run(PSTACK, "--json", target.pid)
    process = json.loads(result.stdout)
    assert "does not describe itself" in result.stderr and "only native frames" in result.stderr
    assert process["runtimes"] == [] and process["threads"][0]["complete"] and len(process["threads"][0]["frames"]) > 10
