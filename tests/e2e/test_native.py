"""Native frames, in programs built in many ways."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import (CPU, HARDENED, PSTACK, Target, build, dump, finish, functions, gdbs_stacks, is_subsequence,
                     line_of, main_thread, names, only, parse_folded, run, start_sampler, ticks_of, wait_until, walks)

NO_EH_FRAME = ("-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
BUILDS = {
    "gcc": ("gcc", "-g"),
    "frame-pointers": ("gcc", "-g", "-fno-omit-frame-pointer"),
    "unoptimised": ("gcc", "-g", "-O0"),
    "fixed-address": ("gcc", "-g", "-no-pie"),
    "static": ("gcc", "-g", "-static", "-Wl,--no-eh-frame-hdr"),
    "lld": ("clang", "-g", "-fuse-ld=lld"),
    "gcc-debug-frame": ("gcc", *NO_EH_FRAME),
    "clang-debug-frame": ("clang", *NO_EH_FRAME),
    "compressed-debug-frame": ("gcc", *NO_EH_FRAME, "-gz"),
}
MARKED_PLT = {"x86_64": ("-fcf-protection", "-Wl,-z,force-ibt"),
              "aarch64": ("-mbranch-protection=standard",)}[CPU]
CALLERS = ["inner", "inlined", "never_returns", "outer"]
pytestmark = pytest.mark.needs("gcc", "clang", "ld.lld")


def program(variant, *flags, source="stacks.c"):
    compiler, *variant_flags = BUILDS[variant]
    return build("stacks", source, "-pthread", *variant_flags, *flags, compiler=compiler)


def start(path, way="plain", how="spin", *arguments):
    target = Target(path, way, how, *arguments)
    return target.wait_until_spinning(target.tids()[-1]) if how == "spin" else target.wait_until_blocked()


def pcs(thread):
    return [int(frame["pc"], 16) for frame in thread["frames"] if not frame.get("inlined")]


def in_stacks_c(thread):
    return [(frame["function"], frame["line"]) for frame in thread["frames"]
            if frame.get("file", "").endswith("stacks.c")]


def with_lines(*functions):
    return [(name, line_of("stacks.c", f"line: {name}")) for name in functions]


def pcs_from_leaf(target, *options):
    thread = dump(target, "--all-frames", *options)["threads"][-1]
    assert thread["complete"]
    return pcs({"frames": thread["frames"][names(thread).index("leaf"):]})


def backtrace(target):
    return [int(word, 16) for word in target.greeting.split()]


@pytest.mark.parametrize("way", ["plain", "signal", "altstack", "thread-altstack"])
@pytest.mark.parametrize("how", ["spin", "read"])
@pytest.mark.parametrize("variant", ["gcc", "frame-pointers", "unoptimised", "fixed-address", "static", "lld"])
def test_frames_equal_glibcs_backtrace(variant, way, how):
    with start(program(variant), way, how) as target:
        # The leaf has moved on since it called backtrace().
        assert pcs_from_leaf(target)[1:] == backtrace(target)[1:]
        assert pcs_from_leaf(target, "--no-cache")[1:] == backtrace(target)[1:]


@pytest.mark.needs("gdb")
@pytest.mark.parametrize("way", ["plain", "altstack"])
@pytest.mark.parametrize("variant", BUILDS)
@pytest.mark.slow
def test_frames_equal_gdbs(variant, way):
    with start(program(variant), way).stop() as target:
        thread = main_thread(target, "--all-frames")
        assert thread["complete"] and [pcs(thread)] == gdbs_stacks(target)


@pytest.mark.needs("gdb")
def test_frames_of_a_stripped_interpreter_equal_gdbs(system_python):
    with system_python.start("deep.py", 5, "spin", "main").wait_until_spinning().stop() as target:
        assert [pcs({"frames": only(main_thread(target, "--all-frames"), "native")})] == gdbs_stacks(target)


@pytest.mark.parametrize("variant", BUILDS)
def test_names_lines_and_inlined_calls(variant):
    with start(program(variant)) as target:
        thread = main_thread(target)
    assert names(thread)[names(thread).index("leaf"):] == ["leaf", *CALLERS, "main"]
    assert in_stacks_c(thread)[-5:] == with_lines(*CALLERS, "main")
    assert [frame["function"] for frame in thread["frames"][-5:] if frame.get("inlined")] == ["inlined"]


@pytest.mark.parametrize("way", ["signal", "altstack"])
def test_frame_that_a_signal_interrupted_is_named_by_its_own_address(way):
    with start(program("gcc"), way) as target:
        thread = main_thread(target)
        text = run(PSTACK, target.pid).stdout
    (kernels,) = [index for index, frame in enumerate(thread["frames"]) if frame.get("signal")]
    assert names(thread)[kernels - 1] == "handler"
    assert in_stacks_c({"frames": thread["frames"][kernels:]}) == [
        *with_lines("faulting"), ("inner", line_of("stacks.c", "line: fault in inner")),
        *with_lines(*CALLERS[1:], "main")]
    assert re.search(r"handler .*\n.*<signal handler called>.*\n.*faulting", text)


@pytest.mark.parametrize("how", ["read", "poll", "sleep", "futex", "epoll_wait", "socket"])
@pytest.mark.parametrize("variant, flags", [
    ("gcc", ()), ("frame-pointers", ()), ("unoptimised", ()), ("lld", ("-fno-omit-frame-pointer",)),
    ("frame-pointers", HARDENED)])
def test_blocked_thread_is_whole_and_none_the_wiser(variant, flags, how):
    with start(program(variant, *flags), "plain", how) as target:
        runs_before = target.times_scheduled()
        assert pcs_from_leaf(target)[1:] == backtrace(target)[1:]
        guessed = any(frame.get("guessed") for frame in main_thread(target)["frames"])
        assert target.wait_until_blocked().process.poll() is None
        stop_would_show = how in ("epoll_wait", "socket")
        if variant == "gcc" or stop_would_show:
            assert target.times_scheduled() == runs_before
        assert not guessed or (stop_would_show and variant != "gcc")


@pytest.mark.parametrize("variant", ["gcc", "lld"])
@pytest.mark.parametrize("size", ["70000", "count*100"])
def test_frame_pointer_of_a_large_or_variable_frame_is_guessed(variant, size):
    path = program(variant, "-fno-omit-frame-pointer", "-fstack-clash-protection", f"-DLOCALS_SIZE={size}")
    with start(path, "plain", "epoll_wait") as target:
        assert pcs_from_leaf(target)[1:] == backtrace(target)[1:]
        guessed = [frame["function"] for frame in main_thread(target)["frames"] if frame.get("guessed")]
    # On Arm, the C library's function has saved the register.
    assert guessed == (["inner"] if CPU == "x86_64" else [])


@pytest.mark.cpu("x86_64")
def test_guess_of_a_frame_pointer_where_registers_are_saved_by_moves():
    with Target(program("frame-pointers", source="saves_by_move.c")).wait_until_blocked() as target:
        assert names(main_thread(target, "--capture", "ptrace"))[-3:] == ["waiter", "caller", "main"]


def test_wait_keeps_its_name_after_a_stop():
    with start(program("gcc"), "plain", "sleep").stop() as target:
        target.process.send_signal(signal.SIGCONT)
        assert main_thread(target.wait_until_blocked())["syscall"] == "clock_nanosleep"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ("-Wl,--section-start=far_text=0x400000",)),
    ("clang", ("-fuse-ld=lld", "-Wl,--section-start=far_text=0x400000")),
    ("clang", ("-fuse-ld=lld", "-Wl,--section-start=far_text=0x400800"))])
def test_library_with_several_executable_segments(compiler, flags):
    library = build("libfar.so", "library.c", "-shared", "-fPIC", *flags, compiler=compiler)
    with start(program("gcc"), "library", "spin", library) as target:
        assert len(re.findall(r"r-xp .*libfar\.so", target.proc("maps"))) >= 2
        thread = main_thread(target)
    assert names(thread)[names(thread).index("leaf"):] == ["leaf", "library_far", "library_call", *CALLERS, "main"]


@pytest.mark.parametrize("variant, flags", [
    ("gcc", ()), ("lld", ()), ("lld", MARKED_PLT), ("static", ()), ("frame-pointers", ())])
@pytest.mark.slow
def test_every_instruction_of_plt_vdso_and_libffi(variant, flags):
    path = program(variant, "-lffi", "-Wl,-z,lazy", *flags, source="stubs.c")
    # This makes each call go through the whole PLT and the resolver, and not only the first.
    with Target(path, env={"LD_BIND_NOT": "1"}).wait_until_spinning() as target:
        stops = walks(target, "step", 4000)
        vdso = range(*(int(end, 16) for end in re.search(r"(\w+)-(\w+) .*\[vdso]", target.proc("maps")).groups()))
    for cached in stops:
        stack = [name for _, _, name in cached]
        assert stack[-1] == "_start" and "main" in stack, cached
        if int(cached[0][1]) in vdso or "realigned" in stack:
            assert is_subsequence(["realigned", "callback", "main"], stack), cached
    assert any(int(cached[0][1]) in vdso for cached in stops)
    assert any(cached[0][2] == "stacks" for cached in stops), "no stop in the PLT"


def test_no_name_is_borrowed_from_a_neighbour(tmp_path):
    path = shutil.copy(program("gcc"), tmp_path)
    run("strip", "--strip-debug", "--strip-symbol=inner", path)
    with start(path) as target:
        thread = main_thread(target)
        text = run(PSTACK, target.pid).stdout
    assert names(thread) == ["leaf", "<native>", "never_returns", "outer", "main"]
    offset = thread["frames"][1]["module_offset"]
    assert f"  c   stacks+{offset}\n" in text
    assert run("addr2line", "-fe", program("gcc"), offset).stdout.startswith("inner\n")


def split_debug_info(original, directory, debug_file):
    path = shutil.copy(original, directory)
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", path, debug_file)
    run("strip", path)
    return path


@pytest.mark.parametrize("place", ["stacks.debug", ".debug/stacks.debug"])
@pytest.mark.parametrize("variant, build_id", [("gcc", "sha1"), ("gcc", "none"), ("gcc-debug-frame", "sha1")])
def test_debug_file_by_debuglink(tmp_path, place, variant, build_id):
    path = split_debug_info(program(variant, f"-Wl,--build-id={build_id}"), tmp_path, tmp_path / place)
    run("objcopy", f"--add-gnu-debuglink={tmp_path / place}", path)
    with start(path) as target:
        assert in_stacks_c(main_thread(target))[-5:] == with_lines(*CALLERS, "main")
        run("objcopy", "--only-keep-debug", program("unoptimised"), tmp_path / place)
        assert not any("function" in frame for frame in only(main_thread(target), "native"))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_large_debug_file_is_not_read_while_sampling(tmp_path, build_id):
    def bytes_read():
        return int(re.search(r"rchar: (\d+)", Path(f"/proc/{sampler.pid}/io").read_text())[1])

    size, debug_file = 64 << 20, tmp_path / "stacks.debug"
    path = split_debug_info(program("gcc", f"-Wl,--build-id={build_id}"), tmp_path, debug_file)
    os.truncate(debug_file, size)
    run("objcopy", f"--add-gnu-debuglink={debug_file}", path)
    with start(path) as target, start_sampler(target, "--mode", "wall", "-f", "folded") as sampler:
        wait_until(lambda: ticks_of(sampler) > 20, "there are samples")
        assert bytes_read() < size / 4
        sampler.send_signal(signal.SIGINT)
        stacks = parse_folded(finish(sampler)[0])
    assert stacks and all(set(CALLERS) <= set(functions(stack)) for stack in stacks)


@pytest.mark.needs("root", "chroot")
def test_debug_file_by_build_id_inside_the_targets_root(tmp_path):
    build_id = "12" + "ab" * 19
    debug_file = tmp_path / "elsewhere/stacks.debug"
    split_debug_info(program("static", f"-Wl,--build-id=0x{build_id}"), tmp_path, debug_file)
    link = tmp_path / f"usr/lib/debug/.build-id/12/{build_id[2:]}.debug"
    link.parent.mkdir(parents=True)
    link.symlink_to("/elsewhere/stacks.debug")
    with Target("chroot", tmp_path, "/stacks", "plain", "poll").wait_until_blocked() as target:
        assert in_stacks_c(main_thread(target))[-5:] == with_lines(*CALLERS, "main")
        # The same file by its path outside the root is not the target's to name.
        link.unlink()
        link.symlink_to(debug_file)
        assert not in_stacks_c(main_thread(target))


@pytest.mark.needs("dwz")
def test_debug_information_shared_through_dwz(tmp_path):
    path, twin = (shutil.copy(program("gcc"), tmp_path / name) for name in ("stacks", "twin"))
    run("dwz", "-m", tmp_path / "shared.debug", path, twin)
    with start(path) as target:
        assert in_stacks_c(main_thread(target))[-5:] == with_lines(*CALLERS, "main")
        (tmp_path / "shared.debug").unlink()
        result = run(PSTACK, target.pid)
    assert "never_returns" in result.stdout and "shared.debug, which was not found" in result.stderr


@pytest.mark.needs("xz")
def test_minidebuginfo(tmp_path):
    symbols = tmp_path / "symbols"
    path = split_debug_info(program("gcc"), tmp_path, symbols)
    run("strip", "--strip-debug", symbols)
    run("xz", symbols)
    run("objcopy", f"--add-section=.gnu_debugdata={symbols}.xz", path)
    with start(path) as target:
        assert names(main_thread(target)) == ["leaf", "inner", "never_returns", "outer", "main"]


@pytest.mark.needs("g++", "clang++")
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx(compiler):
    with Target(build("stacks", "stacks.cc", "-g", compiler=compiler)).wait_until_blocked() as target:
        process = dump(target)
    frames = [frame for frame in process["threads"][0]["frames"] if frame["module"] == "stacks"]
    assert process["runtimes"] == []
    assert [(frame["function"], frame["line"]) for frame in frames[:2]] == [
        ("shop::Basket::wait", line_of("stacks.cc", "line: wait")),
        ("shop::Basket::total", line_of("stacks.cc", "line: total"))]
    assert frames[-2]["function"].startswith("shop::repeat<main::") and frames[-1]["function"] == "main"


@pytest.mark.needs("rustc")
@pytest.mark.parametrize("flags, name", [
    ((), "stacks::shop::Basket::total"), (("-Csymbol-mangling-version=v0",), "<stacks::shop::Basket>::total")])
def test_rust(flags, name):
    with Target(build("stacks", "stacks.rs", "-g", "-O", *flags, compiler="rustc")).wait_until_blocked() as target:
        thread = main_thread(target)
    assert thread["complete"] and is_subsequence([name, "stacks::main", "main"], names(thread))
    assert thread["frames"][names(thread).index(name)]["line"] == line_of("stacks.rs", "line: total")


def test_generated_code_ends_in_a_gap():
    with Target(build("hazards", "hazards.c", "-pthread"), "generated").wait_until_spinning() as target:
        thread = main_thread(target)
    assert not thread["complete"] and [frame["kind"] for frame in thread["frames"]] == ["jit", "gap"]
