"""`source mixedframes`, in real GDBs."""

import itertools
import json
import re
import shutil
import signal
from pathlib import Path
from unittest.mock import ANY

import pytest

from debug_adapter import debug_adapter
from harness import (BUILD, PSTACK, SOURCE, TARGETS, Target, build, dump, dumping_core_in, gdb_command, line_of,
                     main_thread, only, run, run_gdb, wait_for_core, wait_until)
from matrix import JIT_BUILDS

JIT = {"PYTHON_JIT": "1"}
FRAME = re.compile(r"(?:#\d+)? +(?:\[py\] (\S+) \(.*\) at .*?(?::(~?\d+))?|(0x\w+)(?: \[PAC\])? in .*|\w+ \(.*)")


def without_repeats(frames):
    """Inlined calls share their frame's pc."""
    return [frame for key, same in itertools.groupby(frames) for frame in (same if isinstance(key, tuple) else [key])]


def in_backtrace(text):
    """GDB gives no address for a frame that shares one with its callee, or that stands at the start of a line."""
    lines = [line for line in text.split("\n") if line.startswith(("#", "    ["))]
    matches = [FRAME.fullmatch(line) for line in lines]
    assert lines and all(matches), text
    frames = [int(match[3], 16) if match[3] else (match[1], match[2]) for match in matches if any(match.groups())]
    return [ANY] * (not any(matches[0].groups())) + without_repeats(frames)


def in_dump(thread):
    """To compare with GDB's, dump a stopped process: on Arm, any stop sets the pc back to a system call."""
    return without_repeats([int(frame["pc"], 16) if "pc" in frame else
                            (frame["function"], "~" * frame.get("line_approximate", 0) + str(frame["line"])
                             if "line" in frame else None) for frame in thread["frames"]
                            if not frame.get("folded") or frame is thread["frames"][0]])


def python_functions(text):
    return re.findall(r"\[py\] (\S+)", text)


def stop_in_generated_code(target):
    def is_there():
        target.process.send_signal(signal.SIGCONT)
        frames = main_thread(target.wait_until_spinning().stop(), "--all-frames")["frames"]
        return next(frame["kind"] for frame in frames if frame["kind"] != "python") == "jit"
    wait_until(is_there, "it is stopped in generated code")


def stop_waiting(target):
    target.wait_until_blocked([target.pid]).stop()


SCENES = {
    "stripped": ("system", ("deep.py", 3, "poll", "main"), {}, stop_waiting),
    "old": ("conda-3.8", ("deep.py", 3, "poll", "main"), {}, stop_waiting),
    "under-oldest-jit": (JIT_BUILDS[0], ("hot_loop.py", "poll"), JIT, stop_waiting),
    "in-jit-3.14": (JIT_BUILDS[-2], ("hot_loop.py",), JIT, stop_in_generated_code),
    "in-jit-3.15": ("conda-3.15", ("hot_loop.py",), JIT, stop_in_generated_code),
    "trampolines": ("conda-3.12", ("hot_loop.py", "poll"), {"PYTHONPERFSUPPORT": "1"}, stop_waiting),
    "under-pypy": ("pypy-system", ("pypy_sorting.py", "cffi", "rest"), {}, stop_waiting),
    "in-pypy": ("pypy-3.9", ("pypy_workloads.py", "hot"), {}, stop_in_generated_code),
    "numba": ("science", ("numba_plain.py",), {"OPENBLAS_NUM_THREADS": "1"}, stop_in_generated_code),
}


@pytest.mark.kernel_cores
@pytest.mark.needs("prlimit")
@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.slowest
def test_gdb_dump_and_cores_agree(gdb, scene, load_python, tmp_path):
    name, arguments, env, stop = SCENES[scene]
    python = load_python(name)
    path = TARGETS if python.pypy_release else None
    with python.start(*arguments, env=env, path=path, wrapper=dumping_core_in(tmp_path)) as target:
        stop(target)
        thread = main_thread(target)
        machine = [frame for frame in in_dump(main_thread(target, "--all-frames")) if not isinstance(frame, tuple)]
        shown, own, _ = run_gdb(gdb, ["-p", target.pid], "bt", "bt -no-filters -past-main",
                                f"gcore {tmp_path}/by-gdb")
        target.process.send_signal(signal.SIGABRT)
        target.process.send_signal(signal.SIGCONT)
        cores = [tmp_path / "by-gdb", wait_for_core(target, tmp_path)]
    assert thread["complete"] and in_backtrace(shown) == in_dump(thread)
    # GDB adds frames for tail calls.
    assert [pc for pc in in_backtrace(own) if pc in machine] == machine and len(own.split("\n")) < 3 * len(machine)
    for core in cores:
        assert json.loads(run(PSTACK, "--json", "--core", core).stdout)["threads"][0]["frames"] == thread["frames"]
        assert in_backtrace(run_gdb(gdb, [python.path, core], "bt")[0]) == in_dump(thread)


FINISH = """
python
def is_generated():
    pc = gdb.newest_frame().pc()
    spans = [line.split()[0].split("-") for line in open(f"/proc/{gdb.selected_inferior().pid}/maps") if "/" in line]
    return not any(int(start, 16) <= pc < int(end, 16) for start, end in spans)
while not is_generated():
    gdb.execute("stepi", to_string=True)
while is_generated():
    caller = gdb.newest_frame().older()
    expected = caller.pc(), int(caller.read_register("sp"))
    gdb.execute("finish", to_string=True)
    assert (gdb.newest_frame().pc(), int(gdb.newest_frame().read_register("sp"))) == expected
    print("returned")
end
"""


@pytest.mark.parametrize("name, arguments, env", [
    (JIT_BUILDS[0], ["hot_loop.py"], JIT), (JIT_BUILDS[1], ["hot_loop.py"], JIT),
    ("conda-3.12", ["hot_loop.py"], {"PYTHONPERFSUPPORT": "1", "STEPS": "1"}),
    ("pypy-3.9", ["pypy_sorting.py", "cffi"], {})], ids=["oldest JIT", "later JIT", "trampoline", "pypy"])
@pytest.mark.slowest
@pytest.mark.needs("a real CPU's speed")  # for so many of GDB's steps
def test_finish_returns_from_generated_code(gdb, load_python, name, arguments, env, tmp_path):
    python = load_python(name)
    (tmp_path / "finish").write_text(FINISH)
    with python.start(*arguments, env=env, path=TARGETS if python.pypy_release else None) as target:
        enter = ["tbreak qsort", "continue"] if python.pypy_release else ["tbreak through_c", "continue"]
        *_, finished, after = run_gdb(gdb, ["-p", target.pid], *enter, f"source {tmp_path}/finish", "bt")
        assert target.process.poll() is None
    assert "returned" in finished and python_functions(after)[-1] == "<module>"


@pytest.fixture
def deep(system_python):
    """Under three round trips."""
    with system_python.start("deep.py", 3, "poll", "main").wait_until_blocked() as target:
        yield target


def test_counts_settings_and_switch(gdb, deep):
    whole, first, last, _, everything, _, off, _, on = run_gdb(
        gdb, ["-p", deep.pid], "bt", "bt 4", "bt -1", "set mixed all-frames on", "bt", "mixed off", "bt",
        "mixed on", "bt")
    frames = in_backtrace(whole)
    assert in_backtrace(first) == frames[:4] and in_backtrace(last) == frames[-1:] and re.match(r"#\d+ +\[", last)
    # In a stripped interpreter, the evaluator's cold part has no name.
    assert everything.count("_PyEval_EvalFrameDefault") == off.count("_PyEval_EvalFrameDefault")
    assert len(in_backtrace(everything)) > len(frames) and "_PyEval_EvalFrameDefault" not in whole
    assert python_functions(everything) == python_functions(whole) == ["descend"] * 4 + ["<module>"]
    assert off == run_gdb(gdb, ["-p", deep.pid], "bt", plugin=False)[0] and on == everything


def test_every_thread(gdb, system_python):
    with system_python.start("threads.py", 0).wait_until_blocked() as target:
        expected = {thread["tid"]: in_dump(thread) for thread in dump(target.stop())["threads"]}
        # With libc's debug information, GDB would add frames for its tail calls.
        (text,) = run_gdb(gdb, ["-iex", "set debug-file-directory", "-p", target.pid], "thread apply all bt")
    parts = re.split(r"\nThread .*LWP (\d+).*", text)[1:]
    assert {int(tid): in_backtrace(part) for tid, part in zip(parts[::2], parts[1::2])} == expected


def test_up_and_down_walk_what_the_backtrace_shows(gdb, deep):
    count = len(main_thread(deep)["frames"]) - 1
    whole, *outputs = run_gdb(gdb, ["-p", deep.pid], "bt", *["up"] * (count + 1), *["down"] * (count + 1))
    shown = [re.search(r"(\S+) \(", line)[1] for line in whole.strip().split("\n")]
    visited = [re.search(r"(\S+) \(", text)[1] for text in outputs if text.startswith("#")]
    assert visited == shown[1:] + shown[-2::-1]
    assert "can't go up" in outputs[count] and "can't go down" in outputs[-1]
    call = "    descend(int(sys.argv[1]))"
    assert outputs[count - 1].split("\n")[1] == f"{line_of('deep.py', call)}\t{call}"


def test_mixed_frame_and_list(gdb, deep):
    nearest, listed, _, outermost, ranged, _, back, wrong, missing = run_gdb(
        gdb, ["-p", deep.pid], "mixed frame", "mixed list", "up 100", "mixed frame", "mixed list 1,2", "frame 0",
        "mixed frame", "mixed frame x", "mixed frame 999")
    line = line_of("deep.py", "native.stay")
    assert re.fullmatch(rf"#\d+ +\[py\] descend \(\w+=0\) at {TARGETS}/deep.py:{line}\n{line}\t +native.stay.*\n",
                        nearest)
    assert len(listed.split("\n")) == 11 and f"\n>{line}\t        native.stay" in listed
    assert "<module>" in outermost and ranged.endswith(" 2\timport sys\n") and back == nearest
    assert "Usage" in wrong and "no frame 999" in missing
    label = re.match(r"#(\d+\.1)", outermost)[1]
    assert run_gdb(gdb, ["-p", deep.pid], f"mixed frame {label}") == [outermost]


def test_help_names_everything(gdb):
    (text,) = run_gdb(gdb, [], "help mixed")
    assert all(words in text
               for words in ("mixed frame", "mixed list", "mixed on", "mixed off", "set mixed all-frames"))


def test_other_programs_are_left_alone(gdb):
    commands = ["bt", "up", "up 2", "down", "down 9", "down", "up 99", "up", "bt 2", "bt full 1"]
    with Target(build("stacks", "stacks.c", "-g", "-pthread"), "signal", "poll").wait_until_blocked() as target:
        assert run_gdb(gdb, ["-p", target.pid], *commands) == run_gdb(gdb, ["-p", target.pid], *commands, plugin=False)


@pytest.mark.parametrize("directory", [BUILD / "share/mixedframes"] + [SOURCE / "gdb-plugin"] * (BUILD == SOURCE))
def test_sourced_twice_after_attaching_beside_the_users_hooks(gdb, deep, directory, tmp_path):
    (tmp_path / "hooks").write_text("define hook-backtrace\necho own backtrace\\n\nend\n"
                                    "define hook-up\necho own up\\n\nend\n")
    to_python = [frame["kind"] for frame in main_thread(deep)["frames"]].index("python")
    _, _, once, twice, backtrace, up = run_gdb(
        gdb, ["-iex", "set debug-file-directory", "-d", directory, "-p", deep.pid], f"source {tmp_path}/hooks", "bt",
        "source mixedframes", "source mixedframes", "bt", f"up {to_python}", plugin=False)
    assert once == twice == "" and backtrace.count("own backtrace") == 1 and up.startswith("own up\n#")
    assert python_functions(backtrace) == ["descend"] * 4 + ["<module>"] and "[py] descend" in up


def launch(python):
    return [f"set environment PYTHONPATH={python.extension().parent}", "set environment PYTHONDONTWRITEBYTECODE=1",
            "set breakpoint pending on", "break native_stay"]


def test_program_that_is_run_twice(gdb, system_python):
    outputs = run_gdb(gdb, [system_python.path], *launch(system_python), "starti", "bt",
                      f"run {TARGETS}/deep.py 1 poll main", "bt", f"run {TARGETS}/deep.py 2 poll main", "bt", "kill")
    assert [python_functions(text).count("descend") for text in outputs[5::2]] == [0, 2, 3]
    assert "mixedframes:" not in "".join(outputs)


def test_python_frames_beyond_a_call_from_gdb(gdb, deep):
    *_, text = run_gdb(gdb, ["-p", deep.pid], "break getppid", "call (int)getppid()", "bt")
    assert "<function called from gdb>" in text and python_functions(text) == ["descend"] * 4 + ["<module>"]


def test_python_frames_survive_code_that_gdb_cannot_unwind(gdb, system_python):
    library = build("libassembly.so", "assembly.c", "-shared", "-fPIC")
    with system_python.start("under_assembly.py", library, 1, "poll").wait_until_blocked() as target:
        expected = [frame["function"] for frame in only(main_thread(target), "python")]
        assert python_functions(run_gdb(gdb, ["-p", target.pid], "bt")[0]) == expected


@pytest.mark.needs("gdbserver")
@pytest.mark.parametrize("name, script, env", [("system", "deep.py 2 poll main", ""),
                                               (JIT_BUILDS[-2], "hot_loop.py poll", "PYTHON_JIT=1")])
def test_gdbserver(gdb, load_python, name, script, env):
    python = load_python(name)
    server = (f"env {env} PYTHONPATH={python.extension().parent} PYTHONDONTWRITEBYTECODE=1 gdbserver - {python.path} "
              f"{TARGETS}/{script}")
    *_, text, _ = run_gdb(gdb, [python.path], "set sysroot /", "set breakpoint pending on", f"target remote | {server}",
                          "break native_stay", "continue", "bt", "kill")
    assert python_functions(text) == (["rest", "outer", "main"] if env else ["descend"] * 3) + ["<module>"]
    assert "native_call" in text and "[gap]" not in text


def test_several_inferiors(gdb, deep, load_python):
    with load_python(JIT_BUILDS[-2]).start("hot_loop.py", "poll", env=JIT).wait_until_blocked() as other:
        *_, second, _, first = run_gdb(gdb, ["-p", deep.stop().pid], "add-inferior", "inferior 2",
                                       f"attach {other.stop().pid}", "bt", "inferior 1", "bt")
        assert in_backtrace(second) == in_dump(main_thread(other))
    assert in_backtrace(first) == in_dump(main_thread(deep))


def test_machine_interface(gdb, deep):
    result = run(*gdb_command(gdb, "--interpreter=mi", "-p", deep.pid),
                 input="-enable-frame-filters\n-stack-list-frames\n-stack-list-arguments 1\n-gdb-exit\n",
                 errors="replace")  # GDB prints the bytes that C arguments point to
    frames = re.findall(r'func="\[py\] (.*?)",file="(.*?)",line="(\d+)"', result.stdout)
    assert frames == [(frame["function"], frame["file"], str(frame["line"]))
                      for frame in only(main_thread(deep), "python")]
    assert "^error" not in result.stdout and "stack-args=" in result.stdout


@pytest.mark.parametrize("gdb", ["gdb-18"], indirect=True)
def test_debug_adapter_protocol(gdb, deep):
    expected = [(f"[py] {frame['function']}", frame["line"]) for frame in only(main_thread(deep), "python")]
    with debug_adapter(gdb) as (send, receive):
        send("attach", pid=deep.pid)
        send("configurationDone")
        send("stackTrace", threadId=receive(event="stopped")["threadId"])
        frames = receive(command="stackTrace")["stackFrames"]
        depths = []
        for frame in [frame for frame in frames if frame["name"] == "[py] descend"][:3]:
            send("scopes", frameId=frame["id"])
            send("variables", variablesReference=receive(command="scopes")["scopes"][0]["variablesReference"])
            depths.append(receive(command="variables")["variables"][0]["value"])
        send("disconnect")
        receive(command="disconnect")
    assert depths == ["0", "1", "2"]
    assert [(frame["name"], frame["line"]) for frame in frames if "[py]" in frame["name"]] == expected


def patch(what, replacement):
    return f"python import mixedframes_gdb.{what.split('.')[0]}, os, time; mixedframes_gdb.{what} = {replacement}"


@pytest.mark.parametrize("broken", ["target.Target.convert", "target.Target.refresh", "stack.Stack.machine_of"])
def test_error_in_the_plugin_leaves_gdbs_own_frames(gdb, deep, broken):
    own, _, text, up = run_gdb(gdb, ["-p", deep.pid], "bt -no-filters", patch(broken, "None"), "bt", "up")
    assert "mixedframes: showing GDB's own frames, because of TypeError" in text
    assert in_backtrace(text) == in_backtrace(own) and up.startswith("#1 ")


def test_ctrl_c_inside_the_library(gdb, deep):
    interrupt = "lambda self: (os.kill(os.getpid(), 2), time.sleep(100))"
    *_, interrupted, _, again = run_gdb(
        gdb, ["-p", deep.stop().pid], "bt", "python import mixedframes_gdb.facts as f; mappings = f.Facts.mappings",
        patch("facts.Facts.mappings", interrupt), "python [t.outdate() for t in gdb.frame_filters['mixedframes']"
        ".session.targets.values()]", "bt", "python f.Facts.mappings = mappings", "bt")
    assert "Quit" in interrupted and "#1" not in interrupted
    assert in_backtrace(again) == in_dump(main_thread(deep))


def test_names_stay_text(gdb, system_python):
    script = "import native; exec(compile('native.stay(\"ready\", \"poll\", 0)', 'a\\x1b[2J\\nb', 'exec'))"
    with Target(system_python.path, "-c", script, env={"PYTHONPATH": str(system_python.extension().parent)}) as target:
        backtrace, frame = run_gdb(gdb, ["-p", target.wait_until_blocked().pid], "bt", "mixed frame")
    assert "at a\\x1b[2J\\x0ab:1\n" in backtrace and "\x1b" not in backtrace + frame


@pytest.mark.kernel_cores
def test_null_call_in_a_library_that_has_gone(gdb, system_python, tmp_path):
    library = shutil.copy(build("libe.so", "bad_call.c", "-shared", "-fPIC"), tmp_path)
    script = "import ctypes, sys\nprint('ready', flush=True)\nctypes.CDLL(sys.argv[1]).call_nothing()"
    with Target(*dumping_core_in(tmp_path), system_python.path, "-c", script, library) as target:
        core = wait_for_core(target, tmp_path)
    (thread,) = json.loads(run(PSTACK, "--json", "--core", core).stdout)["threads"]
    assert thread["complete"]
    assert [frame.get("function") for frame in thread["frames"]] == [None, "call_nothing", "<module>"]
    assert in_backtrace(*run_gdb(gdb, [system_python.path, core], "bt"))[1:] == in_dump(thread)[1:]
    Path(library).unlink()
    (text,) = run_gdb(gdb, [system_python.path, core], "bt")
    assert f"{library} is missing" in text and python_functions(text) == ["<module>"]


def test_ides_are_told_of_up_and_down(gdb, deep):
    with Target(build("stacks", "stacks.c", "-g", "-pthread"), "plain", "poll").wait_until_blocked() as plain:
        for target in plain, deep:
            output = run(*gdb_command(gdb, "-i=mi", "-p", target.pid), input="up\nup\ndown\n", errors="replace").stdout
            assert output.count("\n=thread-selected") == 3


def test_names_that_the_locale_cannot_show(gdb, system_python, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    with system_python.start("names.py", json.dumps({"thread": "t", "frames": [["größe", "ü.py"]]})) as target:
        (text,) = run_gdb(gdb, ["-p", target.wait_until_blocked().pid], "bt")
    assert python_functions(text)[1] in ("größe", r"gr\xc3\xb6\xc3\x9fe")


def test_other_ways_to_a_backtrace(gdb, deep):
    backtrace, info, _, limited = run_gdb(gdb, ["-p", deep.pid], "bt", "info stack", "set backtrace limit 2", "bt")
    assert info == backtrace
    assert re.search(r"\[gap\] GDB's backtrace ends here.*\n.*\[py\] descend", limited)


# The second flock waits for the first. It is a function that makes no frame, and libffi calls it and the callback.
WAITS_IN_A_LEAF = """
import ctypes, fcntl, sys
libc = ctypes.CDLL(None)
first, second = open(sys.argv[1], "w"), open(sys.argv[1])
fcntl.flock(first, fcntl.LOCK_EX)
@ctypes.CFUNCTYPE(ctypes.c_int)
def compare():
    print(flush=True)
    return libc.flock(second.fileno(), fcntl.LOCK_EX)
libc.qsort(ctypes.create_string_buffer(2), 2, 1, compare)
"""


def test_leaf_under_libffi_is_told_from_its_caller(gdb, system_python, tmp_path):
    with Target(system_python.path, "-c", WAITS_IN_A_LEAF, tmp_path / "lock") as target:
        thread = main_thread(target.wait_until_blocked().stop())
        text, threads = run_gdb(gdb, ["-iex", "set debug-file-directory", "-p", target.pid], "bt", "mixed threads")
    assert thread["complete"] and in_backtrace(text) == in_dump(thread), text
    assert re.match(r"#0 .* in flock ", text) and python_functions(text) == ["compare", "<module>"]
    assert "in compare: blocked in flock" in threads


def test_gdb_without_the_thread_pointer_and_program_of_another_cpu(gdb, deep):
    _, text, step, _, _, other = run_gdb(
        gdb, ["-p", deep.pid], patch("cpu.THREAD_POINTER", "'absent'"), "bt", "mixed next",
        patch("cpu.ARCHITECTURE", "'vax'"), "set mixed raw-names on", "mixed frame")
    assert python_functions(text) == ["descend"] * 4 + ["<module>"] and "need the register $absent" in step
    assert re.fullmatch(r"This program is for \S+, and this mixedframes reads only vax.\n", other)
