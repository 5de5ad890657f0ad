"""--locals, in every front end."""

import ast
import json
import re

import pytest

from harness import PSTACK, dump, run, run_gdb, wait_until


def frames_named(process, name):
    return [frame for thread in process["threads"] for frame in thread["frames"]
            if frame.get("function", "").split(".")[-1] == name]


def values_in(target, function):
    (frame,) = frames_named(dump(target.wait_until_blocked(), "--locals"), function)
    return frame["locals"]


@pytest.fixture
def waiting(system_python):
    with system_python.start("values.py", "as_repr_has_them") as target:
        yield target.wait_until_blocked()


def check_against_repr(process, expected):
    (frame,), (closure,), (module,) = (frames_named(process, name)
                                       for name in ("as_repr_has_them", "closure", "<module>"))
    assert {name: value
            for name, value in frame["locals"].items() if name not in ("expected", "closure", "chance")} == expected
    assert frame["arguments"] == ["first", "second", "rest", "named"]
    assert (closure["locals"]["first"], closure["locals"]["point"]) == (expected["first"], expected["point"])
    assert module["locals"] == {"SETTING": "{'debug': True}"}


def test_values_equal_their_repr(python):
    with python.start("values.py", "as_repr_has_them") as target:
        check_against_repr(dump(target.wait_until_blocked(), "--locals"), json.loads(target.greeting))


@pytest.mark.since(3, 6)
def test_values_are_bounded_and_run_no_code(python):
    with python.start("values.py", "beyond_repr") as target:
        values = values_in(target, "beyond_repr")
        assert target.process.poll() is None
    assert (values["both"], values["subclass"], values["counts"]) == ("Both(kept=1, extra=2)", "Text('abc')",
                                                                      "Counter({'a': 1})")
    assert values["recent"].startswith("collections.OrderedDict({'498': 498, '499': 499, '0': 0, '1': 1, ")
    assert values["recent"].endswith("(468 more)})") and values["failure"] == "KeyError('key', code=404)"
    assert re.fullmatch(r"<Loud object at 0x\w+>", values["loud"])
    assert re.fullmatch(r"Point\(x=0, y=<Point object at 0x\w+>\)", values["itself"])
    assert values["long_text"] == f"'{'x' * 4096}'... (95904 more)"
    assert values["long_list"].endswith(" 31, ... (999968 more)]")
    assert (values["huge"], values["deep"]) == ("<negative int of 100001 bits>", "[[[[[[...]]]]]]")
    assert len(values["wide"]) < 2000 and values["broken"] == "[<unreadable at 0x40>, None]"


@pytest.mark.pythons("system", "science")
def test_numpy_arrays(python):
    with python.start("values.py", "arrays") as target:
        values = values_in(target, "arrays")
    assert [values[name] for name in ("matrix", "flags", "scalar")] == [
        "array(shape=(3, 4), dtype=float32)", "array(shape=(5,), dtype=bool)", "array(shape=(), dtype=int64)"]


def kinds_in(python, function, *arguments):
    """What the target's repr gives, and what we show."""
    with python.start("value_kinds.py", function, *arguments) as target:
        return json.loads(target.greeting), values_in(target, function)


def test_the_standard_librarys_values(python):
    expected, values = kinds_in(python, "standard")
    # Where older versions say less, we write what the later ones do.
    if python.version < (3, 7):
        expected["spans"] = ("[datetime.timedelta(0), datetime.timedelta(days=-1, seconds=2, microseconds=3), "
                             "datetime.timedelta(seconds=90)]")
    if (3,) < python.version < (3, 11):
        expected["flags"] = "[<Mode.READ|RUN: 5>, <Mode: 0>, <Bits.A|8: 9>]"
    expected["queues"] = expected["queues"].replace("deque([[...]])", "deque([deque([...])])")
    assert {name: values[name] for name in expected} == expected
    assert values["long_queue"].endswith(" 31, ... (968 more)])")
    assert (values["login"], values["uneven"]) == ("Login(user='ann', password='x')", "Login((1,))")
    assert re.fullmatch(r"\[(<[\w.]+ object at 0x\w+>(, )?){3}\]", values["look_alikes"])
    assert python.version < (3,) or values["span_in_c"].startswith("<native.Span object at ")


@pytest.mark.pythons("science")
def test_numpy_scalars(python):
    expected, values = kinds_in(python, "numpy_scalars")
    assert {name: values[name] for name in expected} == expected


@pytest.mark.pythons("large")
def test_tensors(python):
    expected, values = kinds_in(python, "tensors", "jax")
    assert {name: values[name] for name in expected} == expected
    assert "shape" not in values["ragged"] and "(shape=" not in values["symbolic"]
    assert values["array"] == "Array(shape=(2, 5), dtype=bfloat16)"


@pytest.mark.pythons("system", "conda-3.14t")
def test_values_are_of_one_instant(python):
    compared = []

    def compare_once_more():
        process = dump(target, "--locals")
        for frame in frames_named(process, "count_in_step"):
            state = frames_named(process, "changing")[0]["locals"]["state"]
            numbers = [int(number) for number in re.findall(r"\b\d{4,}\b", f"{state} {frame['locals'].get('number')}")]
            assert not numbers or max(numbers) - min(numbers) <= 1
            if len(numbers) == 3:  # both items of `state`, and `number`
                compared.append(numbers)
        return len(compared) >= 30
    with python.start("values.py", "changing", "running") as target:
        wait_until(compare_once_more, "30 dumps have shown all the numbers")


def test_a_thread_that_keeps_waking_is_held_or_owned_up_to(system_python):
    compared = []

    def compare_once_more():
        result = run(PSTACK, "--json", "--locals", target.pid)
        seen = [ast.literal_eval(frame["locals"]["ballast"]) for name in ("changing", "wake_often")
                for frame in frames_named(json.loads(result.stdout), name) if "locals" in frame]
        if "kept" not in result.stderr:
            assert seen[0] == seen[-1] and seen[0][0] - seen[0][-1] in (0, 1)
            if len(seen) == 2:
                compared.append(seen)
        return len(compared) >= 20
    with system_python.start("values.py", "changing", "waking") as target:
        wait_until(compare_once_more, "20 dumps have held the thread, and shown the list in both frames")


def test_off_by_default_and_in_text(waiting):
    assert "user:7" not in run(PSTACK, waiting.pid).stdout + run(PSTACK, "--json", waiting.pid).stdout
    text = run(PSTACK, "--locals", "--thread", waiting.pid, waiting.pid).stdout
    assert re.search(r"py  as_repr_has_them .*\n {8}first = 'user:7'\n {8}second = 1.5\n", text)


@pytest.mark.pythons("pypy-3.9")
def test_pypy_gets_a_notice(python):
    with python.start("values.py", "as_repr_has_them") as target:
        result = run(PSTACK, "--locals", "--tasks", target.wait_until_blocked().pid)
    assert "as_repr_has_them" in result.stdout and "values and tasks cannot be read from PyPy" in result.stderr


def test_in_the_shell(waiting):
    result = run(PSTACK, "-i", waiting.pid, input="bt\nlocals\nup 2\nprint first\nprint nobody\n")
    before, after = result.stdout.split("expected = {", 1)
    assert "user:7" not in before and after.endswith("\nfirst = 'user:7'\n") and "no variable 'nobody'" in result.stderr


def test_in_gdb_and_in_a_core(gdb, waiting, tmp_path):
    expected = json.loads(waiting.greeting)
    bt, full, *_, up, variables, one, missing, _, hidden, _ = run_gdb(
        gdb, ["-p", waiting.pid], "bt", "bt full", "mixed frame", "up 2", "mixed locals", "mixed print point",
        "mixed print nobody", "set print frame-arguments none", "bt", f"gcore {tmp_path}/core")
    call = "[py] as_repr_has_them (first='user:7', second=1.5, rest=('more',), named={'key': b'value'}) at "
    assert call in bt and call in up and "user:7" not in hidden
    assert f" small = {expected['small']}\n" in full
    assert expected.items() <= dict(line.split(" = ", 1) for line in variables.split("\n")[:-1]).items()
    assert one == "point = Point(x=1, y='two')\n" and 'No variable "nobody"' in missing
    check_against_repr(json.loads(run(PSTACK, "--json", "--locals", "--core", tmp_path / "core").stdout), expected)


def test_the_standard_librarys_values_in_gdb(gdb, system_python):
    with system_python.start("value_kinds.py", "standard") as target:
        *_, variables = run_gdb(gdb, ["-p", target.wait_until_blocked().pid], "mixed frame", "up", "mixed locals")
    expected = json.loads(target.greeting)
    assert all(f"{name} = {expected[name]}\n" in variables for name in ("dates", "decimals", "enums", "ids"))
