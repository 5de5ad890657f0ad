"""`mixed next`, `mixed step` and `mixed finish`."""

import itertools
import random

import pytest

from harness import IS_EMULATED, SOURCE, line_of, run
from stepping import TO_MARK, WITHOUT_DWARF, debug, marked, stop_in, traced_events, traced_stops

pytestmark = pytest.mark.since(3, 9)
WARMING_RUNS = 40


def follow(gdb, python, scene, *script, **options):
    """The script alternates commands and the stops that they should print; None where there is nothing to check."""
    commands, stops = script[::2], script[1::2]
    outputs = debug(gdb, python, f"stepped_scenes.py {scene}", *TO_MARK, *commands, **options)[len(TO_MARK):]
    transcript = ""
    for command, stop, output in zip(commands, stops, outputs):
        transcript += f"(gdb) {command}\n{output}"
        assert not stop or stop_in(output) == stop, transcript
    return outputs


def test_table_of_opcodes_is_this_interpreters(python):
    table = run(python.path, SOURCE / "tests/opcode_table.py").stdout
    assert len(table) > 256 and table in (SOURCE / "remote/runtime/cpython/opcodes.c").read_text()


def compare_with_settrace(gdb, python, commands, warming_runs, **options):
    commands, stops = zip(*traced_stops(list(traced_events(python)), commands))
    outputs = debug(gdb, python, f"shapes.py {warming_runs}", *TO_MARK, "mixed break tour", "continue", "mixed delete",
                    *(f"mixed {command}" for command in commands), **options)
    assert len(stops) > 15
    for number, (stop, output) in enumerate(zip(stops, outputs[-len(stops):])):
        assert stop_in(output) == stop, f"{commands[number]} after {stops[max(number - 3, 0):number]}"


@pytest.mark.parametrize("warming_runs", [0, WARMING_RUNS])
@pytest.mark.slowest
def test_step_stops_where_settrace_does(gdb, python, warming_runs):
    compare_with_settrace(gdb, python, itertools.repeat("step"), warming_runs)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slowest
def test_next_among_steps_stops_where_settrace_does(gdb, python, seed):
    compare_with_settrace(gdb, python, random.Random(seed).choices(["step", "next"], [2, 1], k=1000),
                          WARMING_RUNS * (seed % 2))


INTO_C_AND_BACK = (
    "mixed break mixed", None, "continue", marked("mixed", "calls twice"), "mixed step", "twice begins",
    "mixed next", "calls doubled", "mixed step", "in doubled", "mixed finish", "calls doubled",
    "mixed finish", marked("mixed", "calls twice"), "mixed next", marked("mixed", "calls apply"),
    "mixed step", "apply begins", "mixed step", "takes the value", "mixed step", "calls back",
    "mixed step", marked("callback", "callback begins"), "mixed next", marked("callback", "callback ends"),
    "mixed next", "calls back", "mixed next", "apply ends", "mixed next", None,
    "mixed next", marked("mixed", "calls apply again"), "mixed break callback", None,
    "mixed next", marked("callback", "callback begins"), "mixed finish", "calls back", "mixed step", "apply ends",
    "mixed step", None, "mixed step", marked("mixed", "after apply"), "mixed next", marked("mixed", "mixed ends"))


@pytest.mark.slowest
def test_into_c_and_back(gdb, python):
    follow(gdb, python, "mixed", *INTO_C_AND_BACK)


@pytest.mark.needs("gdbserver")
@pytest.mark.slowest
def test_into_c_and_back_over_gdbserver(gdb, python):
    if IS_EMULATED and python.free_threaded:
        pytest.skip("a search of this build's first arena, a gigabyte, takes a real CPU's speed")
    follow(gdb, python, "mixed", *INTO_C_AND_BACK, remote=True)


@pytest.mark.needs("gdbserver")
@pytest.mark.slow
def test_one_step_over_gdbserver(gdb, system_python):
    """Short enough for an emulated machine, since no breakpoint has the server search the heap."""
    follow(gdb, system_python, "mixed", "mixed next", marked("<module>", "runs the scene"), remote=True)


@pytest.mark.slowest
def test_next_passes_over_long_lines(gdb, python):
    """With a trap for each instruction, any of these would take minutes."""
    lines = "comprehends", "is called back", "loops", "swallows much", "tries", "fails late", "handles"
    follow(gdb, python, "long_lines", "mixed break long_lines", None, "mixed break generators", None,
           "mixed break numbers", None, "continue", marked("long_lines", "calls much"),
           *(part for line in lines for part in ("mixed next", marked("long_lines", line))))


@pytest.mark.slowest
def test_recursion_and_older_frames(gdb, python):
    outputs = follow(
        gdb, python, "recursion", f"mixed break stepped_scenes.py:{line_of('stepped_scenes.py', '# adds')}", None,
        "continue", marked("fibonacci", "adds"), "mixed delete", None, "mixed finish", marked("fibonacci", "recurses"),
        "up 5", None, "mixed next", marked("fibonacci", "recurses again"), "mixed next", marked("fibonacci", "adds"),
        "up 7", None, "mixed finish", None, "mixed finish", marked("<module>", "runs the scene"), "mixed finish", None,
        "mixed next", None)
    assert [output.split("(n=")[1].split(")")[0] for output in outputs[1:8:2]] == ["2", "3", "8", "15"]
    assert "no caller" in outputs[-2] and "has left its last Python frame" in outputs[-1]


@pytest.mark.parametrize("name", ["conda-3.9", "conda-3.10"])
@pytest.mark.slowest
def test_next_follows_an_exception_out_of_its_frame(gdb, load_python, name):
    """These versions hide the exception as they make its traceback. The last step has no register to spare."""
    dropped, catches = marked("__del__", "is dropped"), marked("exits", "catches")
    follow(gdb, load_python(name), "exits", "mixed break refuse", None, "mixed break Temporary.__del__", None,
           "continue", marked("refuse", "raises"), "mixed next", catches, "continue", dropped, "mixed next", catches,
           "mixed break callback", None, "continue", dropped, "mixed next", catches, flags=WITHOUT_DWARF)


def test_next_leaves_a_line_that_awaits_in_a_loop(gdb, system_python):
    follow(gdb, system_python, "pausing", "mixed break pauses", None, "continue", marked("pauses", "pauses"),
           "mixed next", marked("pauses", "has paused"))


@pytest.mark.slowest
def test_generator_is_followed_until_it_is_closed(gdb, python):
    outputs = follow(gdb, python, "generators", "mixed break numbers", None, "continue", marked("numbers", "yields"),
                     "mixed next", marked("numbers", "yields again"), "mixed next", None)
    assert "the generator yields" in outputs[2]
    assert stop_in(outputs[3]) in (marked("generators", "closes"), marked("generators", "closed"))


@pytest.mark.slowest
def test_await_stays_with_its_task(gdb, python):
    outputs = follow(gdb, python, "tasks", TO_MARK[0], None, TO_MARK[1], None, "mixed break wait.nap", None,
                     "mixed delete", None, "mixed break tasks.nap", None, "continue", None,
                     "continue", marked("nap", "naps"), "mixed delete", None, "mixed next", marked("nap", "naps again"),
                     "mixed finish", marked("wait", "awaits"), "mixed next", marked("wait", "has awaited"))
    assert "pending" in outputs[2] and all("name='second'" in output for output in outputs[-3:])


@pytest.mark.slowest
def test_other_threads_take_no_step(gdb, python):
    outputs = follow(
        gdb, python, "crowd", TO_MARK[0], None, TO_MARK[1], None, "mixed next", marked("crowd", "in a crowd"),
        "mixed next", marked("crowd", "still in a crowd"), "mixed step", marked("callback", "callback begins"),
        "mixed step", marked("callback", "callback ends"), "mixed step", marked("crowd", "leaves the crowd"))
    assert "x=610" in outputs[4]


def test_step_ends_with_its_thread(gdb, system_python):
    outputs = follow(gdb, system_python, "quitting", f"mixed break {marked('', 'quits')[1]}", None,
                     "continue", marked("quits", "quits"), "mixed next", None)
    assert "This thread is about to exit" in outputs[-1]


@pytest.mark.slowest
def test_steps_pass_through_importlib(gdb, python):
    outputs = follow(gdb, python, "late", "mixed break late", None, "continue", marked("late", "imports"),
                     "mixed step", None, "mixed finish", marked("late", "imports"),
                     "mixed next", marked("late", "has imported"))
    assert stop_in(outputs[2]) == ("<module>", 1) and "colorsys.py" in outputs[2]
