"""Dumps of every interpreter in the matrix."""

import json
import re
import shutil
from pathlib import Path

import pytest

from harness import (CPU, LIBC_MODULE, PSTACK, TARGETS, build, dump, is_subsequence, line_of, main_thread, names, only,
                     run, syscall_of, wait_until)


def python_lines(thread):
    return [[frame["function"], frame.get("line")] for frame in only(thread, "python")]


def ours(thread):
    """The frames in our own Python and C files, and any gap."""
    return [(frame.get("function"), frame.get("line")) for frame in thread["frames"]
            if frame["kind"] != "native" or frame.get("module") == "native.so"]


def expected_chain(python):
    def in_c(name):
        return (name, line_of("native.c", f"line: {name}"))

    def in_python(name, marker=None):
        return (name, line_of("chain.py", f"line: {marker or name}"))
    return [in_c("native_stay"), in_python("Store.lookup" if python.version >= (3, 11) else "lookup", "lookup"),
            in_python("produce"), in_python("callback"), in_c("through_c"), in_c("native_call"), in_python("outer"),
            in_python("<module>", "module")]


def from_native_stay(frames):
    return frames[[name for name, _ in frames].index("native_stay"):]


def start_chain(python, how, **options):
    target = python.start("chain.py", how, **options)
    return target.wait_until_spinning() if how == "spin" else target.wait_until_blocked()


@pytest.mark.parametrize("how", ["spin", "read"])
def test_chain_has_its_true_order_and_lines(python, how):
    with start_chain(python, how) as target:
        process = dump(target)
        (thread,) = process["threads"]
        assert process["runtimes"] == [{"name": "cpython", "version": python.release}]
        assert thread["complete"] and thread["state"] == ("running" if how == "spin" else "blocked")
        assert from_native_stay(ours(thread)) == expected_chain(python)
        # Nothing else is left by the filter.
        assert names(thread)[names(thread).index("native_stay"):] == [name for name, _ in expected_chain(python)]
        assert python_lines(thread) == json.loads(target.greeting)
        assert {frame["file"] for frame in only(thread, "python")} == {str(TARGETS / "chain.py")}

        assert main_thread(target, "--python-only")["frames"] == only(thread, "python")
        assert from_native_stay(ours(main_thread(target, "--no-cache"))) == expected_chain(python)


def test_each_python_frame_is_just_inside_a_call_of_the_evaluator(python):
    with start_chain(python, "read") as target:
        frames = [frame for frame in main_thread(target, "--all-frames")["frames"] if not frame.get("inlined")]
    hosts = [outer.get("function") for inner, outer in zip(frames, frames[1:])
             if inner["kind"] == "python" and outer["kind"] == "native"]
    # Only the cold part of a stripped evaluator has no name.
    assert len(hosts) >= 2 and set(hosts) <= {"_PyEval_EvalFrameDefault", "PyEval_EvalFrameEx", None}
    # Where _start's symbol has no size, no address is inside it.
    assert frames[-2]["function"] == "__libc_start_main" and frames[-1].get("function") in ("_start", None)


@pytest.mark.pythons("conda-2.7", "conda-3.6", "conda-3.9", "conda-3.10", "conda-3.12", "conda-3.14t", "conda-3.15")
def test_stripped_interpreter(python, tmp_path):
    home = python.path.parents[1]
    stripped = shutil.copy(python.path, tmp_path / "python")
    libraries = [shutil.copy(library, tmp_path) for library in home.glob("lib/libpython2*.so.1.0")]
    run("strip", stripped, *libraries)
    env = {"PYTHONHOME": str(home), "LD_PRELOAD": " ".join(libraries), "LD_LIBRARY_PATH": str(home / "lib")}
    with start_chain(python, "spin", program=stripped, env=env) as target:
        assert names(main_thread(target))[2:] == [name for name, _ in expected_chain(python)]
        interpreter = [frame for frame in main_thread(target, "--all-frames")["frames"]
                       if "python" in frame.get("module", "")]
        assert any("function" not in frame for frame in interpreter)
        assert not any("line" in frame for frame in interpreter)


@pytest.mark.parametrize("how", ["read", "poll", "epoll"])
@pytest.mark.pythons("system", "conda-3.9")
def test_blocked_in_an_extension_with_frame_pointers(python, how):
    with start_chain(python, how, flags=("-fno-omit-frame-pointer",)) as target:
        thread = main_thread(target)
        assert thread["complete"] and from_native_stay(ours(thread)) == expected_chain(python)
        assert target.wait_until_blocked().process.poll() is None


def test_lines_far_apart_equal_the_interpreters_own(python):
    with python.start("far_lines.py").wait_until_blocked() as target:
        assert python_lines(main_thread(target)) == json.loads(target.greeting)


def test_names_beyond_ascii(python):
    frames = [["größe", "/tmp/é.py"], ["関数", "/srv/программа.py"], ["f_\U0001f40d", "/\U0001f40d/x.py"]]
    with python.start("names.py", json.dumps({"thread": "нить", "frames": frames})).wait_until_blocked() as target:
        thread = main_thread(target)
    assert thread["name"] == "нить"
    assert [[frame["function"], frame["file"]] for frame in only(thread, "python")[1:4]] == frames


@pytest.mark.parametrize("keeps_gil", [0, 1])
@pytest.mark.slow
def test_threads_their_names_and_the_gil(python, keeps_gil):
    with python.start("threads.py", keeps_gil).wait_until_blocked() as target:
        target.ask()
        main, *others = dump(target.wait_until_spinning())["threads"]
        worker_names = json.loads(target.greeting)
    assert main["name"] == "MainThread" and main["state"] == "running"
    assert main.get("gil") == ("held" if keeps_gil and not python.free_threaded else None)
    assert all(thread["complete"] and thread["state"] == "blocked" and "gil" not in thread for thread in others)

    workers = [thread for thread in others if only(thread, "python")]
    assert sorted(thread["name"] for thread in workers) == sorted(worker_names)
    assert all(only(thread, "python")[0]["function"] == "parked" for thread in workers)
    (plain,) = [thread for thread in others if thread not in workers]
    assert names(plain)[-2:] == ["wait_forever", "wait_without_python"]


def test_subinterpreter(python):
    with python.start("subinterpreter.py").wait_until_blocked() as target:
        thread = main_thread(target)
        assert [name for name, _ in from_native_stay(ours(thread))] == [
            "native_stay", "inside", "<module>", "native_in_subinterpreter", "enter", "<module>"]
        assert main_thread(target, "--python-only")["frames"] == only(thread, "python")


@pytest.mark.since(3, 8)
@pytest.mark.parametrize("options", [[], ["--python-only"]])
def test_subinterpreter_made_by_one_thread_and_run_by_another(python, options):
    with python.start("lent.py").wait_until_blocked() as target:
        main, borrower = dump(target, *options)["threads"]
    assert [name for name, _ in python_lines(main)] == ["<module>"]
    assert [name for name, _ in python_lines(borrower)][:3] == ["inside", "<module>", "borrower"]
    assert borrower["name"] == "borrower"


def test_callback_through_libffi(python):
    with python.start("sorting.py").wait_until_blocked() as target:
        thread = main_thread(target)
        everything = main_thread(target, "--all-frames")
    between = thread["frames"][names(thread).index("compare") + 1:names(thread).index("sort_in_c")]
    assert thread["complete"] and between and {frame["module"] for frame in between} == {LIBC_MODULE}
    assert any(name.startswith("qsort") for name in names(thread))
    # In libffi.so.7 and on Arm, ffi_call ends in a jump to another function, which may have no name.
    jumper = "libffi.so" if CPU == "aarch64" else "libffi.so.7"
    places = ["libffi" if frame.get("function") == "ffi_call" or frame.get("module", "").startswith(jumper)
              else frame.get("function") for frame in everything["frames"]]
    assert is_subsequence(["compare", "libffi", "sort_in_c"], places)


@pytest.mark.since(3, 6)
def test_exception_thrown_through_yield_from(python):
    with python.start("throw.py").wait_until_blocked() as target:
        thread = main_thread(target)
        truth = json.loads(target.greeting)
        assert main_thread(target, "--python-only")["complete"] == thread["complete"]
    assert python_lines(thread) == truth
    if ["<module>"] == [name for name, _ in truth[-1:]]:
        assert thread["complete"]
        assert is_subsequence(["inner", "thrower", "through_c", "native_call", "<module>"], names(thread))
    else:  # the interpreter itself has lost the callers
        assert is_subsequence(["inner", "<gap>", "through_c", "native_call"], names(thread))


@pytest.mark.parametrize("how, where", [("spin", "main"), ("read", "thread")])
@pytest.mark.slow
def test_two_thousand_round_trips(python, how, where):
    # Early releases of 3.12 have a fixed limit on C recursion that is lower than this.
    too_low = python.version == (3, 12) and "LIMIT 10000" not in Path(python.include, "cpython/pystate.h").read_text()
    depth = 200 if too_low else 2000
    with python.start("deep.py", depth, how, where) as target:
        target.wait_until_spinning() if how == "spin" else target.wait_until_blocked()
        thread = dump(target)["threads"][-1]
    stack = names(thread)[names(thread).index("native_stay") + 1:]
    assert thread["complete"]
    assert stack[:3 * depth + 1] == ["descend", "through_c", "native_call"] * depth + ["descend"]
    assert stack.count("descend") == depth + 1


def embed(python, *flags):
    return build("host", "embed.c", f"-I{python.include}", *flags)


def check_embedded(python, host, **options):
    with start_chain(python, "read", program=host, **options) as target:
        thread = main_thread(target)
    assert thread["complete"]
    assert is_subsequence(expected_chain(python), ours(thread))
    return names(thread)[names(thread).index("native_stay"):]


def embedded_chain(python):
    return [name for name, _ in expected_chain(python)] + ["<module>", "run_embedded", "main"]


@pytest.mark.pythons("conda-2.7", "conda-3.6", "conda-3.8", "conda-3.12", "conda-3.14t")
def test_embedded_shared_library(python):
    home = python.path.parents[1]
    library = next(home.glob("lib/libpython*.so.1.0"))
    host = embed(python, library, f"-Wl,-rpath,{home}/lib")
    assert check_embedded(python, host, env={"PYTHONHOME": str(home)}) == embedded_chain(python)


def static_libpython(python):
    # Debian's archive of 3.14 lacks some hash functions that it refers to, and that no test calls.
    return ["-no-pie", f"{python.config['LIBPL']}/{python.config['LIBRARY']}", "-lm", "-lz", "-lexpat",
            "-Wl,--warn-unresolved-symbols"]


def test_embedded_static_library_keeps_the_hosts_frames(system_python):
    host = embed(system_python, *static_libpython(system_python), "-rdynamic")
    assert check_embedded(system_python, host) == embedded_chain(system_python)


@pytest.mark.needs("a system Python of 3.10")
def test_embedded_stripped_and_exporting_nothing(system_python, tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import time\ndef nap():\n    print(flush=True); time.sleep(1000)\nnap()\n")
    host = embed(system_python, *static_libpython(system_python), "-s")
    with system_python.start(script, "", program=host).wait_until_blocked() as target:
        thread = main_thread(target)
    assert thread["complete"] and python_lines(thread) == [["nap", 3], ["<module>", 4], ["<module>", 3]]


@pytest.mark.pythons("conda-3.15")
def test_unknown_version_gives_native_frames_and_a_notice(python):
    with python.start("tampered.py", "future").wait_until_blocked() as target:
        result = run(PSTACK, "--json", target.pid)
        refusal = run(PSTACK, "--python-only", target.pid, check=False)
    (thread,) = json.loads(result.stdout)["threads"]
    assert re.fullmatch(r"pstack-mixed: CPython 3\.99\.0 is not supported .*only native frames are shown\n",
                        result.stderr)
    assert not only(thread, "python")
    assert is_subsequence(["native_stay", "_PyEval_EvalFrameDefault", "through_c", "Py_BytesMain"], names(thread))
    assert refusal.returncode == 1 and "3.99.0" in refusal.stderr


@pytest.mark.pythons("conda-3.9")
@pytest.mark.parametrize("damage", ["pointer", "cycle"])
def test_damaged_frame_list_keeps_the_native_frames(python, damage):
    with python.start("tampered.py", damage).wait_until_blocked() as target:
        thread = main_thread(target)
    assert not thread["complete"]
    assert [name for name, _ in from_native_stay(ours(thread))] == [
        "native_stay", "innermost", "middle", None, "through_c", "native_call"]
    assert len(only(thread, "gap")) == 1 and "Python frame" in only(thread, "gap")[0]["reason"]


@pytest.mark.pythons("system", "conda-3.9", "conda-3.14")
def test_thread_that_outlives_its_thread_state_has_a_gap(python):
    with python.start("shutdown.py") as target:
        target.process.stdin.write(b"\n")
        wait_until(lambda: main_thread(target).get("syscall") == syscall_of("pause"), "it hangs at exit")
        daemon = dump(target)["threads"][1]
    assert not daemon["complete"] and names(daemon)[names(daemon).index("native_stay") + 1] == "<gap>"


@pytest.mark.pythons("system", "conda-3.9")
@pytest.mark.parametrize("more_arguments", [0, 6], ids=["in registers", "on the stack"])
def test_blocked_straight_under_libffi(python, more_arguments):
    with python.start("foreign_wait.py", more_arguments).wait_until_blocked() as target:
        runs_before = target.times_scheduled()
        thread = main_thread(target)
        assert target.times_scheduled() == runs_before
        everything = main_thread(target, "--all-frames")
    assert thread["complete"] and names(thread)[-2:] == ["receive", "<module>"]
    # On Arm, the C library's function has saved libffi's frame pointer.
    assert any(frame.get("guessed") for frame in everything["frames"]) == (more_arguments > 0 and CPU == "x86_64")
