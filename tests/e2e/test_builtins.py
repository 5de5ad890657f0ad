"""Names of built-in functions and type slots, from the tables of the interpreter and its extensions."""

import json
import shutil
from pathlib import Path

import pytest

from harness import (PSTACK, SAMPLER, TARGETS, TOOLS, Target, build, dump, functions, is_subsequence, parse_folded, run,
                     run_gdb, sample_at_least, wait_for_dump)

WAITS = {"time.sleep(999)": "time.sleep", "held.acquire()": "lock.acquire", "os.read(pipe, 1)": "posix.read"}


def readable(thread):
    return [frame["readable"]["function"] for frame in thread["frames"]
            if frame["kind"] == "native" and "readable" in frame]


def start_waits(python, expressions, **options):
    target = python.start("in_builtins.py", *expressions, path=options.pop("path", TARGETS), **options)
    try:
        return target.wait_until_blocked()
    except BaseException:
        target.close()
        raise


def threads_by_name(target, *options):
    return {thread["name"]: thread for thread in dump(target, *options)["threads"]}


def stripped_copy(python, directory):
    """The options that start it, and the copy of the file that has the interpreter's code."""
    shared = python.config["Py_ENABLE_SHARED"] and "libpython" in run("ldd", python.path).stdout
    whole = (Path(python.config["LIBDIR"], python.config["INSTSONAME"]) if shared else python.path).resolve()
    run("strip", "-o", directory / whole.name, whole)
    program = shutil.copy(python.path, directory / "python") if shared else directory / whole.name
    env = {"PYTHONHOME": python.config["prefix"], "LD_LIBRARY_PATH": f"{directory}:{python.config['LIBDIR']}"}
    return {"program": program, "env": env}, whole, directory / whole.name


@pytest.mark.pythons("system", "conda-3.14t")
@pytest.mark.ways("ptrace")
def test_waits_read_alike_with_and_without_symbols(python):
    with start_waits(python, WAITS) as target:
        threads, raw = threads_by_name(target), threads_by_name(target, "--raw-names")
        text = run(PSTACK, target.pid).stdout
    for expression, name in WAITS.items():
        assert readable(threads[expression])[0] == name and f" {name} " in text
        assert not readable(raw[expression])
    assert "__call__" not in text


def symbols_of(path):
    rows = [line.split() for line in run("nm", "--defined-only", path).stdout.splitlines()]
    return {int(row[0], 16): row[2] for row in rows if len(row) == 3 and row[1] in "tT"}


def load_bias(target, path):
    start = next(int(line.split("-")[0], 16) for line in target.proc("maps").splitlines() if line.endswith(str(path)))
    return start if "DYN" in run("readelf", "-h", path).stdout else 0


def agrees(name, owner, attribute):
    """Python gives a type's name without its module. `len` needs no owner, and the module _io calls itself io."""
    return name == attribute or f".{name}".endswith((f".{owner}.{attribute}", f".{owner.lstrip('_')}.{attribute}"))


@pytest.mark.pythons("conda-2.7", "conda-3.7", "conda-3.11", "conda-3.14t", "conda-3.15")
def test_names_agree_with_the_symbols_and_the_live_objects(python, tmp_path):
    options, whole, stripped = stripped_copy(python, tmp_path)
    symbols = symbols_of(whole)
    with python.start("own_tables.py", path=TARGETS, **options) as target:
        bias = load_bias(target, stripped)
        addresses = "".join(f"{address + bias:#x}\n" for address in symbols)
        names = dict(zip(symbols, run(TOOLS / "readable_names", target.pid, input=addresses).stdout.splitlines()))
    live = {int(address) - bias: pairs for address, pairs in json.loads(target.greeting).items()}
    checked = [address for address in live if names.get(address)]
    assert len(checked) > 1000
    assert not [(symbols[address], names[address], live[address][:5]) for address in checked
                if not any(agrees(names[address], *pair) for pair in live[address])]

    names_of = {}
    for address, symbol in symbols.items():
        names_of.setdefault(symbol, set()).add(names[address])
    assert not [(symbol, names[address]) for address, symbol in symbols.items()
                if names[address] and names[address] not in names_of[symbol.split(".cold")[0]]]
    of_symbol = {symbol.split(".")[0]: names[address] for address, symbol in symbols.items() if ".cold" not in symbol}
    assert (of_symbol["builtin_len"], of_symbol["float_add"]) == ("len", "float.__add__")
    assert of_symbol["list_dealloc"] == "list.<dealloc>"
    assert not of_symbol["PyObject_GenericGetAttr"] and not of_symbol["subtype_dealloc"]


IN_EXTENSION = {
    "tables.function()": "tables.function",
    "tables.Derived().method()": "tables.Base.method",
    "tables.Derived() + 1": "tables.Base.__add__",
    "tables.Derived().size": "tables.Base.size",
    "tables.Derived().inherited()": "tables.Base.inherited",
    "tables.Derived().take_lock()": "tables.Base.take",
    "tables.Heap().method()": "Heap.method",
    "tables.Heap()[0]": "Heap.__getitem__",
    "tables.cold()": "tables.cold",
    "tables.lone()": "lone",
    "tables.Heap().generic()": None,
    "tables.Heap().folded()": None,
    "tables.Derived().start()": None,
    "tables.Derived().x_limit": None,
    "tables.tail_call()": None,
}


def build_tables(python, *flags):
    return build("tables.so", "tables.c", "-shared", "-fPIC", "-fno-ipa-cp", "-fno-ipa-sra", f"-I{python.include}",
                 *flags)


@pytest.mark.pythons("system", "conda-3.14t", "conda-3.15")
@pytest.mark.ways("ptrace")
def test_stripped_extension(python):
    with start_waits(python, IN_EXTENSION, path=build_tables(python, "-s").parent, options=["-Wignore"]) as target:
        threads = threads_by_name(target)
    for expression, name in IN_EXTENSION.items():
        own = [frame for frame in threads[expression]["frames"] if frame.get("module") == "tables.so"]
        assert own and readable({"frames": own}) == [name] * bool(name), expression


@pytest.mark.ways("ptrace")
def test_extension_with_symbols_keeps_them(system_python):
    with start_waits(system_python, ["tables.function()"], path=build_tables(system_python).parent) as target:
        (own,) = [frame for frame in dump(target)["threads"][1]["frames"] if frame.get("module") == "tables.so"]
    assert own["function"] == "in_module" and "readable" not in own


@pytest.mark.parametrize("work, wanted", [
    ("zlib", ["with_zlib", "zlib.compress", "deflate"]),
    ("sqlite3", ["with_sqlite3", "sqlite3.Connection.executemany", "sqlite3_step"]),
])
@pytest.mark.ways("ptrace")
def test_builtin_stands_between_its_python_line_and_its_library(system_python, work, wanted):
    def has_it(stacks):
        return any(is_subsequence(wanted, functions(stack)) for stack in stacks)
    with system_python.start("library_work.py", work, path=TARGETS) as target:
        stacks = sample_at_least(50, target, seconds=0.2, rate=1000, until=has_it)
    assert all(names[names.index(wanted[1]) - 1] == wanted[0] for names in map(functions, stacks) if wanted[1] in names)


@pytest.mark.ways("ptrace")
def test_call_machinery_is_named_and_folded(system_python):
    script = ("import functools, time\n"
              "print(flush=True)\n"
              "slow = type('Slow', (), {'__iter__': functools.partial(time.sleep, 999)})()\n"
              "functools.partial(map.__call__, str, slow)()")
    with Target(system_python.path, "-c", script) as target:
        (everything,) = wait_for_dump(target, lambda process: "time.sleep" in readable(process["threads"][0]),
                                      "--all-frames")["threads"]
        (shown,) = dump(target)["threads"]
        (raw,) = dump(target, "--raw-names")["threads"]
    assert [frame.get("pc") for frame in shown["frames"]] == [frame.get("pc") for frame in raw["frames"]]
    shown["frames"] = [frame for frame in shown["frames"] if not frame.get("folded")]
    assert {"type.__call__", "functools.partial.__call__"} <= set(readable(everything))
    assert readable(shown) == ["time.sleep", "map.__new__"]


def test_module_imported_later_is_named_after_the_target_has_ended(system_python):
    script = ("import time\n"
              "time.sleep(0.05)\n"
              "import numpy\n"
              "values, until = numpy.arange(100000.0)[::-1], time.process_time() + 0.3\n"
              "while time.process_time() < until: values.argsort()")
    output = run(SAMPLER, "-r", 1000, "-f", "folded", "--", system_python.path, "-c", script).stdout
    assert any("numpy.ndarray.argsort" in functions(stack) for stack in parse_folded(output))


@pytest.mark.ways("ptrace")
def test_core_and_gdb_have_the_same_names(system_python, gdb, tmp_path):
    path = build_tables(system_python, "-s").parent
    with start_waits(system_python, ["time.sleep(999)", "tables.Heap()[0]"], path=path) as target:
        live = [readable(thread) for thread in dump(target)["threads"]]
        backtraces, _ = run_gdb(gdb, ["-p", target.pid], "thread apply all bt", f"gcore {tmp_path}/core")
    core = json.loads(run(PSTACK, "--json", "--core", tmp_path / "core").stdout)
    assert sorted(map(readable, core["threads"])) == sorted(live)
    assert "time.sleep" in backtraces and "Heap.__getitem__" in backtraces
