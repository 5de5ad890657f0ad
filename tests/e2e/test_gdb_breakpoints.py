"""`mixed break`, `mixed catch`, and the limits of stopping on Python's lines."""

import re

import pytest

from harness import TARGETS, run_gdb
from matrix import JIT_BUILDS
from stepping import TO_MARK, WITHOUT_DWARF, debug, marked, stop_in

since_3_9 = pytest.mark.since(3, 9)
# Goes on from each Python stop, and prints it, until GDB's own breakpoint is hit.
RUN_TO_MARK = "python while 'Python breakpoint' in (text := gdb.execute('continue', to_string=True)): print(text)"


def at(comment):
    return f"stepped_scenes.py:{marked('', comment)[1]}"


def lines_in(output):
    return [int(line) for line in re.findall(r"^#.* \[py\] .*:(\d+)$", output, re.M)]


@since_3_9
@pytest.mark.slowest
def test_each_arrival_stops_once(gdb, python):
    counts, each_pass, opens, loads, loads_again = (marked("", comment)[1] for comment in (
        "counts", "each pass", "opens", "only loads", "only loads again"))
    *_, loop, _, _, _, _, threads, table = debug(
        gdb, python, "stepped_scenes.py counting", *TO_MARK, *TO_MARK, "break getppid", f"mixed break {at('counts')}",
        f"mixed break {at('opens')}", RUN_TO_MARK, "mixed delete", f"mixed break {at('each pass')}",
        f"mixed break {at('only loads')}", f"mixed break {at('only loads again')}", RUN_TO_MARK, "mixed breakpoints")
    assert lines_in(loop) == [counts] * 6 + [opens]
    assert sorted(lines_in(threads)) == [each_pass] * 40 + [loads] * 4 + [loads_again] * 4
    assert [row.split()[:4] for row in table.split("\n")[1:-1]] == [
        ["3", "break", "40", "1"], ["4", "break", "4", "1"], ["5", "break", "4", "1"]]


@pytest.mark.parametrize("name", ["conda-3.12", "conda-3.13", "conda-3.14", "conda-3.15"])
@pytest.mark.slowest
def test_fetch_that_overtakes_a_store_loses_no_hit(gdb, load_python, name):
    """These builds fetch an instruction before they have stored the new frame, or the last position."""
    *_, output = debug(gdb, load_python(name), "stepped_scenes.py warming", *TO_MARK, *TO_MARK, "mixed break callback",
                       f"mixed break {at('has no work')}", f"mixed break {at('comes next')}", RUN_TO_MARK,
                       flags=WITHOUT_DWARF)
    assert lines_in(output) == [marked("", line)[1] for line in ("callback begins", "has no work", "comes next")] * 3


@since_3_9
@pytest.mark.slowest
def test_code_that_is_loaded_later_or_again_or_after_exec(gdb, python):
    pending, _, first, reloaded, _, after_exec, _, again = debug(
        gdb, python, "stepped_scenes.py late", "mixed break rgb_to_hls",
        "mixed break stepped_scenes.py:recursion", "continue", "continue", "mixed delete 1", "continue",
        "mixed break late", "run")
    assert "pending" in pending and "(r=0, g=0, b=1)" in first and "(r=0, g=1, b=1)" in reloaded
    assert [stop_in(output)[0] for output in (first, reloaded, after_exec, again)] == [
        "rgb_to_hls", "rgb_to_hls", "recursion", "late"]


@since_3_9
@pytest.mark.slowest
def test_catch_stops_where_an_exception_is_raised(gdb, python):
    *_, raised, handler, again, by_c, end = debug(
        gdb, python, "stepped_scenes.py exceptions", *TO_MARK, "mixed catch LookupError", "mixed catch AttributeError",
        "continue", "mixed next", "continue", "continue", "continue")
    assert stop_in(raised) == marked("refuse", "raises") and "catchpoint 1, Refusal('no')" in raised
    assert "except Refusal as error" in handler and stop_in(again) == marked("exceptions", "raises again")
    assert stop_in(by_c) == marked("exceptions", "looks up") and "KeyError(1)" in by_c and "exited with code 01" in end


def test_locations(gdb, system_python, tmp_path):
    (tmp_path / "a link").symlink_to(TARGETS)
    (tmp_path / "stepped_scenes.py").touch()
    def_line = marked("", "callback begins")[1] - 1
    expected = {
        "callback": "callback at", f"stepped_scenes.py:{def_line}": f"callback at .*:{def_line + 1}\n",
        f"./targets/../targets/{at('each pass')}": "count at", f"{TARGETS}/{at('adds')}": "fibonacci at",
        "stepped_scenes.tasks.<locals>.nap": "tasks.<locals>.nap at", "os.makedirs": "makedirs at",
        f"stepped_scenes.py:{marked('', 'naps again')[1] + 2}": "tasks at", str(def_line + 1): "callback at",
        f"scenes.py:{def_line}": "pending", f"/targets/{at('adds')}": "pending",
        "stepped_scenes.py:9999": "has line 9999",
        "_collections_abc.py:__subclasshook__": "many places.* Name its class",
        "stepped_scenes.py:nothing": "has no function nothing", "stepped_scenes.py": "needs a line or a function",
        f'"{tmp_path}/a link/stepped_scenes.py":{def_line}': "callback at", f"{tmp_path}/{at('adds')}": "pending",
        "makedirs": "makedirs at", "__subclasshook__": "standard library has several",
        "os._Environ": "is a class.* os._Environ.__init__",
        "stepped_scenes.py:0": "is not FILE:LINE", "a b": "is not FILE:LINE"}
    outputs = debug(gdb, system_python, "stepped_scenes.py mixed", *TO_MARK,
                    *(command for location in expected for command in (f"mixed break {location}", "mixed delete")))
    for (location, pattern), output in zip(expected.items(), outputs[len(TO_MARK)::2]):
        assert re.search(pattern, output), (location, output)


def test_own_function_takes_the_place_of_the_standard_librarys(gdb, system_python, tmp_path):
    (tmp_path / "own.py").write_text("def main():\n    makedirs()\n\n\ndef makedirs():\n    pass\n")
    *_, main, makedirs, table = run_gdb(gdb, [system_python.path], f"set cwd {tmp_path}", "mixed break main",
                                        "mixed break makedirs", "run -Bc 'import ast, dis, own; own.main()'",
                                        "continue", "mixed breakpoints")
    assert [stop_in(main), stop_in(makedirs)] == [("main", 2), ("makedirs", 6)] and table.count(" at ") == 2


def test_registers_are_shared_out_and_given_back(gdb, system_python):
    commands = (
        "watch -location *(char *)&Py_Version", f"mixed break {at('counts')}", "mixed break callback", "delete",
        "mixed break callback", "mixed break nothing", "mixed delete 7", "mixed catch KeyError", "continue",
        "mixed step", "mixed off", "maintenance info breakpoints", "mixed next", "mixed on", "mixed breakpoints",
        "set can-use-hw-watchpoints 0", "mixed break callback", "mixed next", "continue")
    (_, _, beside_watch, _, _, fourth, unknown, _, hit, stepped, off, internal, refused, _, table, _, *without_hardware,
     end) = debug(gdb, system_python, "stepped_scenes.py mixed", *TO_MARK, *commands)[len(TO_MARK):]
    assert "can have 2, and 0 are left" in beside_watch and "can have 3, and 0 are left" in fourth
    assert "No Python breakpoint 7" in unknown and "breakpoint 2" in hit
    assert stop_in(stepped) == marked("callback", "callback ends") and "borrowed" not in stepped
    assert "1, 2, 3" in off and not re.search("watchpoint|PyEval|PyTraceBack", internal) and "is off" in refused
    assert table.startswith("No Python") and all("need hardware watchpoints" in output for output in without_hardware)
    assert "exited normally" in end


def test_new_code_that_gets_no_register_stops_the_program(gdb, system_python):
    *_, loaded, table, _, hit = debug(
        gdb, system_python, "stepped_scenes.py counting", f"mixed break {at('counts')}", "mixed break callback",
        "mixed break numbers", "continue", "mixed breakpoints", "mixed delete 2", "continue")
    assert "too few debug registers are left for breakpoint 3" in loaded and table.count("not watched") == 1
    assert stop_in(hit) == marked("count", "counts")


@pytest.mark.parametrize("name, variable", [(JIT_BUILDS[0], "PYTHON_JIT"), (JIT_BUILDS[-1], "PYTHON_JIT"),
                                            ("conda-3.14t", "PYTHON_TLBC")])
@pytest.mark.slowest
def test_breakpoint_that_may_be_missed_says_so(gdb, load_python, name, variable):
    python = load_python(name)
    for value in "0", "1":
        _, started, late, _, step = debug(gdb, python, "stepped_scenes.py mixed", "mixed break mixed", "continue",
                                          "mixed break callback", "mixed delete", "mixed next", env={variable: value})
        assert [f"{variable}=0" in output for output in (started, late)] == [value == "1"] * 2
        assert ("PYTHON_JIT=0" in step) == (value == "1" and variable == "PYTHON_JIT")
        assert stop_in(step) == marked("mixed", "calls apply")


@pytest.mark.parametrize("name, option, setting, warns", [
    ("conda-3.14t", "-Xtlbc=0", "PYTHON_TLBC=1", False), ("conda-3.14t", "-Xtlbc=1", "PYTHON_TLBC=0", True),
    ("conda-3.14t", "-E", "PYTHON_TLBC=0", True), ("conda-3.14", "-I", "PYTHON_JIT=1", False)])
@pytest.mark.slowest
def test_options_override_the_environment(gdb, load_python, name, option, setting, warns):
    *_, started = run_gdb(gdb, [load_python(name).path], f"set environment {setting}", "mixed break f",
                          f"run {option} -c 'def f(): pass'")
    assert "exited normally" in started and ("may be missed" in started) == warns


@pytest.mark.needs("gdbserver", "a real CPU's speed")
@pytest.mark.slowest
def test_gdbserver_searches_for_code_itself(gdb, load_python):
    """Reading this build's first arena, a gigabyte that is hardly touched, would take many minutes."""
    *_, found = debug(gdb, load_python("conda-3.14t"), "stepped_scenes.py mixed", *TO_MARK, "mixed break callback",
                      remote=True)
    assert "callback at" in found


@pytest.mark.parametrize("name, refusal", [("pypy-3.9", "need CPython, and this is PyPy"),
                                           ("conda-3.8", "3.9 to 3.15")])
@pytest.mark.slowest
def test_other_interpreters_are_refused(gdb, load_python, name, refusal):
    outputs = run_gdb(gdb, [load_python(name).path], "mixed break f", "run -c 'print(6 * 7)'",
                      "mixed break g", "mixed catch KeyError", "mixed next", "continue")
    assert all(refusal in output for output in outputs[1:-1]) and "42" in outputs[-1]
