"""Under code with no unwind information there is one gap, and then the true stack again."""

import pytest

from harness import build, dump, functions, line_of, main_thread, names, only, share_of_samples, wait_until

NO_INFO = "<gap: no unwind information>"
EVALUATOR = "_PyEval_EvalFrameDefault"


def assembly(*flags):
    return build("libassembly.so", "assembly.c", "-shared", "-fPIC", *flags)


def stack_under_assembly(python, flags, arguments, options=()):
    with python.start("under_assembly.py", assembly(*flags), *arguments) as target:
        if arguments[1] != "kernel":
            return dump(target.wait_until_blocked(), "--all-frames", *options)["threads"][-1]

        def in_kernel():
            thread = dump(target, "--all-frames", *options)["threads"][-1]
            return thread if names(thread)[0] == "kernel" and thread["state"] == "running" else None
        return wait_until(in_kernel, "it is in the kernel")


def place(frame):
    """What is the same in two processes. Of the evaluator's frames, the resumed ones have only their name."""
    if frame["kind"] == "python":
        return frame["function"], frame["line"]
    if frame.get("function") in (EVALUATOR, "kernel"):
        return frame["function"]
    return frame.get("module"), frame.get("module_offset")


def places(thread):
    """None for a gap. A frame that runs Python frames is the evaluator's, though its cold part may have no name."""
    frames = [frame for frame in thread["frames"] if not frame.get("inlined")]
    kinds = [None] + [frame["kind"] for frame in frames]
    return [None if frame["kind"] == "gap" else
            EVALUATOR if inner == "python" and frame["kind"] == "native" and "function" not in frame else place(frame)
            for inner, frame in zip(kinds, frames)]


def compare_with_truth(python, arguments, gaps, options=()):
    truth = stack_under_assembly(python, ["-DWITH_CFI"], arguments)
    thread = stack_under_assembly(python, [], arguments, options)
    assert truth["complete"] and not thread["complete"]
    shown = names(thread)
    assert [shown[index - 1] for index, name in enumerate(shown) if name == "<gap>"] == ["kernel"] * gaps
    resumed = [frame for frame in only(thread, "native") if "pc" not in frame]
    # Not every interpreter has a build id.
    assert [set(frame) - {"build_id"} for frame in resumed] == [{"function", "interpreter", "kind", "module"}] * gaps
    # All that is shown is true and in order, and what is missing lies in a gap.
    expected = places(truth)
    position, may_skip = 0, False
    for found in places(thread):
        if found is None:
            may_skip = True
        else:
            if may_skip:
                position = expected.index(found, position)
            assert expected[position] == found
            position, may_skip = position + 1, False
    assert position == len(expected)
    return thread


@pytest.mark.since(3, 10)
@pytest.mark.parametrize("arguments, gaps", [((0, "kernel"), 1), ((2, "kernel"), 3), ((2, "poll"), 2),
                                             ((1, "kernel", "thread"), 2)],
                         ids=["one-anchor", "nested", "blocked", "learned-from-the-main-thread"])
@pytest.mark.slow
def test_every_older_frame_is_back(python, arguments, gaps):
    thread = compare_with_truth(python, arguments, gaps)
    first_gap = names(thread).index("<gap>")
    first_python = names(thread).index("descend", first_gap)
    oldest_python = max(index for index, frame in enumerate(thread["frames"]) if frame["kind"] == "python")
    assert all(frame.get("guessed") for frame in thread["frames"][first_gap + 1:first_python])
    assert not any(frame.get("guessed") for frame in thread["frames"][oldest_python:])


@pytest.mark.pythons("system", "conda-3.10", "conda-3.15")
@pytest.mark.needs("a system Python of 3.10")
def test_recovery_on_the_direct_path(python):
    compare_with_truth(python, (1, "kernel"), 2, ["--no-cache"])


@pytest.mark.pythons("system", "conda-3.14")
@pytest.mark.needs("a system Python of 3.10")
def test_recovery_in_a_thread_whose_stack_is_larger_than_the_first_copy(python):
    compare_with_truth(python, (300, "kernel", "thread"), 301)


@pytest.mark.pythons("system", "conda-3.12")
@pytest.mark.needs("a system Python of 3.10")
def test_frames_inside_the_gap_are_guessed(python):
    thread = stack_under_assembly(python, [], (0, "kernel"))
    assert names(thread)[:4] == ["kernel", "<gap>", "driver", "run_kernel"]
    assert [frame for frame in thread["frames"] if frame.get("guessed") and "_ctypes" in frame["module"]]


@pytest.mark.cpu("aarch64")
@pytest.mark.pythons("system", "conda-3.12")
def test_the_caller_of_a_leaf_is_guessed_from_the_link_register(python):
    thread = stack_under_assembly(python, ["-DAS_LEAF"], (0, "kernel"))
    assert names(thread)[:4] == ["kernel", "<gap>", "driver", "run_kernel"] and thread["frames"][2]["guessed"]
    assert names(thread)[-1] == "_start"


@pytest.mark.pythons("conda-2.7", "conda-3.9")
def test_without_anchors_the_python_frames_follow_the_gap(python):
    with python.start("under_assembly.py", assembly(), 1, "poll").wait_until_blocked() as target:
        thread = main_thread(target)
    assert names(thread)[names(thread).index("native_stay"):] == [
        "native_stay", "descend", "through_c", "native_call", "<lambda>", "kernel", "<gap>", "descend", "<module>"]
    assert only(thread, "gap")[0]["reason"] == "no unwind information"


@pytest.mark.pythons("system", "conda-3.10", "conda-3.12", "conda-3.13t", "conda-3.14", "conda-3.15")
@pytest.mark.needs("a system Python of 3.10")
@pytest.mark.slowest
def test_samples_under_assembly(python):
    def is_right(stack):
        python_frames = [frame for frame in stack if ".py:" in frame]
        return (functions(python_frames)[:2] == ["<module>", "descend"] and len(python_frames) == 4
                and "native_call" in stack and stack[-1] == "kernel" and stack[-2] == NO_INFO
                and python_frames[-1].endswith(f":{line_of('under_assembly.py', 'line: kernel')})"))

    with python.start("under_assembly.py", assembly(), 1, "kernel") as target:
        share = share_of_samples(target, is_right, only_if=lambda stack: stack[-1] == "kernel")
    assert share >= 0.999
