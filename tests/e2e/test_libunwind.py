"""Every version of libunwind gives the same stacks, and only a root makes a stack complete."""

import functools
import json
import os
import types

import pytest

import debian
import matrix
from harness import BUILD, CPU, LIBRARIES, MAKE_ENV, PSTACK, SCRATCH, TOOLS, Target, build, is_subsequence, names, run

LOADER = LIBRARIES / debian.LOADERS[CPU]  # small, yet with longjmp, the resolver of the PLT and, on x86, a signal frame
WALKS = [], ["--no-cache"]
OTHER_VERSIONS = [pytest.param(version, marks=pytest.mark.needs("make", f"libunwind-{version}"))
                  for version in matrix.LIBUNWINDS]
ALL_VERSIONS = ["own", *OTHER_VERSIONS]


@functools.cache
def linked_with(version):
    if version == "own":
        return types.SimpleNamespace(pstack=PSTACK, steps=TOOLS / "steps")
    directory = SCRATCH / f"libunwind-{version}"
    run("make", "relink", f"LIBUNWIND={matrix.LIBUNWINDS[version]}", f"INTO={directory}", cwd=BUILD, env=MAKE_ENV)
    assert f"{matrix.LIBUNWINDS[version]}/lib/libunwind-{CPU}.so" in run("ldd", directory / "pstack-mixed").stdout
    return types.SimpleNamespace(pstack=directory / "pstack-mixed", steps=directory / "steps")


def threads(version, target, *options, **run_options):
    output = run(linked_with(version).pstack, "--json", "--all-frames", *options, target.pid, **run_options).stdout
    return json.loads(output)["threads"]


def odd_frames():
    return build("odd_frames", "odd_frames.c", "-rdynamic", "-ldl")


@functools.cache
def steps(version, file, stride):
    return run(linked_with(version).steps, file, stride).stdout.split("\n")


@pytest.mark.parametrize("libunwind", OTHER_VERSIONS)
def test_each_step_is_as_with_our_own_libunwind(libunwind):
    for file, stride, verdict in (odd_frames(), 1, " root "), (LOADER, 7, " caller "):
        assert steps(libunwind, file, stride) == steps("own", file, stride)
        assert any(verdict in line for line in steps(libunwind, file, stride))


@pytest.mark.parametrize("libunwind", OTHER_VERSIONS)
def test_stacks_are_whole(libunwind, system_python):
    with Target(build("stacks", "stacks.c", "-pthread"), "thread-altstack", "read").wait_until_blocked() as target:
        for options in WALKS:
            main, worker = threads(libunwind, target, *options)
            pcs = [frame["pc"] for frame in worker["frames"][names(worker).index("leaf") + 1:]]
            assert main["complete"] and worker["complete"] and pcs == target.greeting.split()[1:]
    with system_python.start("deep.py", 3, "poll", "main").wait_until_blocked() as target:
        (thread,) = threads(libunwind, target)
        assert thread["complete"] and thread["frames"] == threads("own", target)[0]["frames"]
        assert is_subsequence(["native_stay", "descend", "native_call", "descend", "<module>", "_start"], names(thread))


@pytest.mark.parametrize("libunwind", ALL_VERSIONS)
def test_unusual_frames_are_passed(libunwind):
    for callers in ["realigned", "calls_realigned"], ["sp_in_a_register"], ["sp_in_memory"]:
        with Target(odd_frames(), callers[-1]).wait_until_spinning() as target:
            for options in WALKS:
                (thread,) = threads(libunwind, target, *options)
                assert names(thread)[:len(callers) + 2] == ["spin", *callers, "main"]
                assert thread["complete"] and names(thread)[-1] == "_start"


@pytest.mark.cpu("aarch64")
def test_epilogue_that_has_restored_the_frame_pointer():
    with Target(odd_frames(), "restores_early").wait_until_spinning() as target:
        for options in WALKS:
            (thread,) = threads("own", target, *options)
            assert names(thread)[:2] == ["restores_early", "main"]
            assert thread["complete"] and names(thread)[-1] == "_start"


@pytest.mark.parametrize("libunwind", ALL_VERSIONS)
def test_what_only_looks_like_a_root_ends_in_a_gap(libunwind):
    # On Arm, libunwind goes past a lost frame pointer, as far as a frame that needs it.
    lost = ["loses_frame_pointer"] * (CPU == "aarch64") + ["undefined_frame_pointer"]
    for callers in ["returns_to_zero"], ["damaged_frame_pointer"], lost:
        with Target(odd_frames(), callers[-1]).wait_until_spinning() as target:
            for options in WALKS:
                (thread,) = threads(libunwind, target, *options)
                assert names(thread)[:len(callers) + 2] == ["spin", *callers, "<gap>"] and not thread["complete"]


def test_a_faulty_libunwind_gives_a_gap():
    faulty = build("libfaulty.so", "faulty_libunwind.c", "-shared", "-fPIC")
    with Target(build("stacks", "stacks.c", "-pthread"), "plain", "spin").wait_until_spinning() as target:
        for options in WALKS:
            (thread,) = threads("own", target, *options, env={**os.environ, "LD_PRELOAD": faulty})
            # On Arm, the code of an interrupted function shows its caller.
            known = ["leaf", "inner"] if CPU == "aarch64" else ["leaf"]
            assert names(thread)[:len(known) + 1] == [*known, "<gap>"] and not thread["complete"]
