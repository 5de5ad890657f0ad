"""Programs that are not laid out in memory as a linker and the kernel leave them."""

import json
import re
import shutil
import signal

import pytest

import debian
from harness import (BUILD, CPU, LIBC_MODULE, LIBRARIES, PSTACK, TARGETS, Target, build, dump, dumping_core_in,
                     functions, gdb_command, main_thread, names, reaches_root, run, run_gdb, sample_at_least,
                     wait_for_core)

LD_SO = LIBRARIES / debian.LOADERS[CPU]
BOLT = "llvm-bolt-19"
WAITING = "deep.py", 1, "poll", "main"
PYTHON_FRAMES = ["descend", "descend", "<module>"]
# Before it stops a thread, Arm's kernel moves the pc back to the instruction of a system call that is to restart.
REWIND = 4 if CPU == "aarch64" else 0
# With layers on two file systems, stat and the memory map name different devices.
ON_OVERLAY = ["unshare", "--mount", "sh", "-ec", """mkdir layer upper work; mount -t tmpfs none layer; cp python3 layer
mount -t overlay none -o lowerdir=layer,upperdir=upper,workdir=work,xino=off layer; cd layer; exec "$@" """, "sh"]


def patchelf(python, directory):
    program = shutil.copy(python.path, directory / "python3")
    run("patchelf", "--set-rpath", "/somewhere/else", program)
    return {"program": program}


def bolt(python, directory):
    """Optimising it all would take half a minute. This moves the program headers just the same."""
    run(BOLT, python.path, "-o", directory / "python3", "--allow-stripped", "--lite", "--funcs=PyObject_Vectorcall")
    return {"program": directory / "python3"}


def moving(how):
    return {"MOVE_CODE": how, "LD_PRELOAD": str(build("libmove.so", "move_code.c", "-shared", "-fPIC", "-ldl"))}


LAYOUTS = {
    "patchelf": patchelf,
    "bolt": bolt,
    "ld.so": lambda python, directory: {"program": LD_SO, "options": [python.path]},
    "all-moved": lambda python, directory: {"env": moving("all")},
    "middle-moved": lambda python, directory: {"env": moving("middle")},
}
NEEDS = {"patchelf": ["patchelf"], "bolt": [BOLT]}


def stack_of(thread):
    assert thread["complete"]
    return [(frame["kind"], frame.get("function"), frame.get("module_offset")) for frame in thread["frames"]]


def usual_stack(python):
    with python.start(*WAITING).wait_until_blocked() as target:
        return stack_of(main_thread(target))


def assert_usual_backtrace(text):
    assert re.findall(r"\[py\] (\S+)", text) == PYTHON_FRAMES and "[gap]" not in text, text
    assert re.search(r"(?s)native_stay.*descend.*native_call.*descend.*<module>.*\d\n\Z", text), text
    assert "[py] <module>" in text.splitlines()[-1], text


@pytest.mark.kernel_cores
@pytest.mark.needs("gdb", "prlimit")
@pytest.mark.parametrize("layout", [pytest.param(name, marks=pytest.mark.needs(*NEEDS.get(name, [])))
                                    for name in LAYOUTS])
@pytest.mark.parametrize("gdb", ["gdb-system"], indirect=True)
def test_usual_stack_everywhere(system_python, gdb, layout, tmp_path):
    how = LAYOUTS[layout](system_python, tmp_path)
    by_gdb = tmp_path / "by-gdb"
    with system_python.start(*WAITING, wrapper=dumping_core_in(tmp_path), **how).wait_until_blocked() as target:
        stacks = [stack_of(main_thread(target))]
        attached, _ = run_gdb(gdb, ["-p", target.pid], "bt", f"gcore {by_gdb}")
        target.wait_until_blocked().process.send_signal(signal.SIGABRT)
        by_kernel = wait_for_core(target, tmp_path)
    for core in by_gdb, by_kernel:
        result = run(PSTACK, "--json", "--core", core)
        assert not result.stderr
        stacks.append(stack_of(json.loads(result.stdout)["threads"][0]))
    (kind, function, offset), *callers = usual = usual_stack(system_python)
    in_core = [(kind, function, hex(int(offset, 16) - REWIND)), *callers]
    assert stacks == [usual, in_core, in_core]
    assert_usual_backtrace(attached)
    assert_usual_backtrace(*run_gdb(gdb, [how.get("program", system_python.path), by_gdb], "bt"))


@pytest.mark.parametrize("gdb", ["gdb-system"], indirect=True)
def test_run_through_ld_so(system_python, gdb):
    *_, text = run_gdb(gdb, [LD_SO],
                       f"set environment PYTHONPATH {system_python.extension().parent}", "set breakpoint pending on",
                       "break poll", f"run {system_python.path} {TARGETS}/deep.py 1 poll main", "bt")
    assert_usual_backtrace(text)


@pytest.mark.needs("musl-gcc")
def test_start_through_the_linker_of_musl():
    program = build("waits", "waits.c", "-g", compiler="musl-gcc")
    stacks = []
    for linker in [], [re.search(r"interpreter: (.*)]", run("readelf", "-l", program).stdout)[1]]:
        with Target(*linker, program).wait_until_blocked() as target:
            stacks.append(stack_of(main_thread(target)))
    assert stacks[0] == stacks[1]


@pytest.mark.needs("patchelf", "root", "unshare")
def test_patched_program_on_an_overlay(system_python, tmp_path):
    patchelf(system_python, tmp_path)
    with system_python.start(*WAITING, program="./python3", wrapper=["env", "-C", tmp_path, *ON_OVERLAY]) as target:
        result = run(PSTACK, "--json", target.wait_until_blocked().pid)
    assert stack_of(json.loads(result.stdout)["threads"][0]) == usual_stack(system_python) and not result.stderr


@pytest.mark.kernel_cores
@pytest.mark.needs("patchelf", "prlimit")
def test_core_refuses_another_patched_program(system_python, tmp_path):
    how = patchelf(system_python, tmp_path)
    with system_python.start(*WAITING, wrapper=dumping_core_in(tmp_path), **how) as target:
        target.process.send_signal(signal.SIGABRT)
        core = wait_for_core(target, tmp_path)
    run("patchelf", "--set-rpath", "/a/path/that/is/longer/than/the/first", how["program"])
    assert "python3 does not match" in run(PSTACK, "--core", core).stderr


@pytest.mark.needs("objcopy")
@pytest.mark.parametrize("suffix", [".warm", ".org.0"])
def test_suffixes_of_bolt(suffix, tmp_path):
    program = tmp_path / "stacks"
    run("objcopy", "--redefine-sym", f"outer=outer{suffix}", build("stacks", "stacks.c", "-pthread", "-O0"), program)
    with Target(program, "plain", "read").wait_until_blocked() as target:
        assert names(main_thread(target))[-2:] == ["outer", "main"]


@pytest.mark.parametrize("how", ["all", "middle"])
def test_profile_of_moved_code(system_python, how):
    with system_python.start("deep.py", 1, "spin", "main", env=moving(how)) as target:
        stacks = sample_at_least(50, target.wait_until_spinning(), "--all-frames", seconds=0.1, rate=1000)
    stack = stacks.most_common(1)[0][0]
    assert reaches_root(stack) and "_PyEval_EvalFrameDefault" in functions(stack)
    assert [name for name in functions(stack) if name in PYTHON_FRAMES] == PYTHON_FRAMES[::-1]


@pytest.mark.parametrize("how", ["all", "shared"])
@pytest.mark.parametrize("flag", ["-Wl,-z,separate-code", "-Wl,-z,noseparate-code"])
def test_moved_code_with_and_without_the_header(how, flag):
    stacks = []
    for env in {}, moving(how):
        with Target(build("stacks", "stacks.c", "-pthread", flag), "plain", "read", env=env) as target:
            stacks.append(stack_of(main_thread(target.wait_until_blocked())))
    assert stacks[0] == stacks[1]


def test_other_code_in_a_segment_is_not_taken_for_the_files():
    with Target(build("overlaid", "overlaid.c", "-O0")).wait_until_blocked() as target:
        frames = [frame for frame in dump(target)["threads"][0]["frames"] if frame.get("module") != LIBC_MODULE]
    assert [(frame["kind"], frame.get("function")) for frame in frames[:2]] == [("native", "stay"), ("jit", None)]


@pytest.mark.parametrize("pretence", ["del gdb.TargetConnection", "import sys; sys.version_info = (3, 7, 9)"])
@pytest.mark.parametrize("gdb", ["gdb-system"], indirect=True)
def test_old_gdb_is_told_the_minimum(gdb, pretence):
    result = run(*gdb_command(gdb, "-batch", "-ex", f"python {pretence}", "-ex",
                              f"source {BUILD}/share/mixedframes/mixedframes", "-ex", "python print(gdb.frame_filters)",
                              plugin=False))
    assert re.fullmatch(r"mixedframes: the plugin needs GDB 12 or later with Python 3.8 or later, and this is GDB .*\n",
                        result.stderr)
    assert "mixedframes" not in result.stdout
