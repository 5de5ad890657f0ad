"""Pointers to objects, and `mixed print`, as the author of a crashing extension meets them."""

import json
import re
import shlex

import pytest

from debug_adapter import debug_adapter
from harness import TARGETS, build, gdb_command, run, run_gdb

SCRIPT = TARGETS / "bookkeeper.py"
ROW = "[1, 'two', 3.5]"
ADDRESS = "0x[0-9a-f]+"
INVALID = ["null", "wild", "inside", "other", "freed_list", "freed_float", "freed_bytes", "freed_large"]
# The target prints what Python makes of these.
AGREED = [
    "row", "row[-1]", "row [ 1 ] [0]", "captured", "LIMIT", "Ellipsis", "os.sep",
    "sys.version_info.major", "account.owner['tags'][1]", "account.inherited", "account.mixed_in[0]", "account.hidden",
    "account.replaced", "Account.hidden", "account.__class__.inherited", "slotted.filled", "lazy.stored", "old.stored",
    "old.shared", "point.y[True]", "point[-2]", "rows[1]", "ordered['k']", 'defaults["k"]', "table['k']",
    r"table[b'raw\xff']", "table[None]", "table[True]", "table[1]", "table[-7]", "table[2]", "table['']",
    r"table['caf\xe9 ]\x00\'']", "table[0x10000000000]", "word[-1]", "raw[1]", "error.errno", "error.filename",
    "book.title", "book.entries[1].x", "text"]
REFUSED = {
    "account.balance": "account: Account.balance is a descriptor (property)",
    "account.method": "Account.method is a descriptor (method)",
    "row.append": "list.append is a descriptor (method_descriptor)",
    "lazy.other": "would run Lazy.__getattr__", "proxy.stored": "proxy: that would run Proxy.__getattribute__",
    "doubling['k']": "doubling: that would run Doubling.__getitem__",
    "account.owner['tags'][2]": "account.owner['tags'] has no item 2: its length is 2",
    "row[-4]": "row has no item -4", "row['a']": "takes only an integer", "defaults['x']": "defaults has no such key",
    "table[False]": "table has no such key", "account[0]": "account is of type Account",
    "account.nothing.more": "account (of type Account) stores no attribute nothing",
    "slotted.empty": "its attribute empty is not set", "late": "late has no value", "len(row)": "a call would run",
    "row[LIMIT]": 'at "[LIMIT]": a subscript must be', "row[0:1]": "a subscript must be", "row[0": "no closing bracket",
    "table['k]": "no closing quote", "row.": "a name must follow", "row[" + "9" * 30 + "]": "does not fit",
    "LIMIT+1": 'at "+1": only attributes', "LIMIT=1": 'at "=1": only attributes',
    "word[0][0]": "does not store as an object", "nobody.x": 'No variable "nobody"', "row" + "[0]" * 400: "longer than",
}
IN_C = {
    "(text)[0]": "'C'", "self.rows[1].y[0]": "2", "self->rows[-1].x": "1", "row[1]": "'two'",
    "self.entries[0].hidden": '"the instance\'s"', "self.count": "-2",
    "self.rate": "0.5", "pair[0][1]": "'two'", "holder.object[2]": "3.5", "(long)row": ROW,
    "nested.base.rows[1].x": "1", "((Ledger *)derived)->rows[1][0]": "1", "&PyList_Type": "<class 'list'>",
    "$saved[1]": "'two'", "shadowed": '"Python\'s"', "point.x": "1", "calls == 0 ? pair[1] : pair[0]": "None",
}
REFUSED_IN_C = {
    "counted(row)": "calls a function", "(*&counted)(row)[0]": "calls a function", "pair[calls++]": "would assign",
    "CLOBBER": "would assign",
    "null = row": "would assign", "null": "null is NULL", "wild.x": "wild is 0x1238, where no live object",
    "freed_list": "where no live object", "stale[0]": "where no live object", "unfinished[1]": "unfinished[1] is NULL",
    "*row": "does not point to a live Python object", "self->nothing": "no member",
}


def library_for(python, compiler="gcc"):
    return build("ledger.so", "ledger.c", "-g", "-O0", "-shared", "-fPIC", f"-I{python.include}",
                 compiler=compiler)


def crashing(python, *expressions, compiler="gcc"):
    """GDB's arguments for a program that crashes."""
    library = library_for(python, compiler)
    return ["-iex", f"set environment PYTHONPATH={library.parent}", "-iex",
            f"set args -B {shlex.join([str(SCRIPT), *expressions])}", python.path]


def session(gdb, arguments, *commands):
    """By command; of one that is repeated, the last output. CPython's own printers would come first."""
    return dict(zip(commands, run_gdb(gdb, ["-iex", "set auto-load python-scripts off", *arguments], *commands)))


def printing(*expressions):
    return [f"mixed print {expression}" for expression in expressions]


def variables(text):
    return dict(line.split(" = ", 1) for line in text.split("\n")[:-1])


def check_answers(outputs, answers, refusals):
    assert {source: outputs[f"mixed print {source}"] for source in answers} == {
        source: f"{source} = {value}\n" for source, value in answers.items()}
    for source, words in refusals.items():
        assert words in outputs[f"mixed print {source}"], source


def check_locals(text, raw):
    shown, raw = variables(text), variables(raw)
    assert {name: shown[name] for name in INVALID} == {name: raw[name] for name in INVALID}
    assert shown["handle"] == f"{raw['handle']} {ROW}" and shown["list"].endswith(", Point(x=1, y=[2, 3])]")
    assert shown["nested"] == shown["derived"] == f"{raw['nested']} <ledger.Ledger object at {raw['nested']}>"
    assert shown["holder"] == f"{{number = 10, object = {shown['handle']}}}"
    assert shown["unfinished"] == f"{raw['unfinished']} ({ROW}, <NULL>)"
    assert shown["stale"] == f"{raw['stale']} [<no live object at {raw['freed_list']}>]"


LOCALS = "info locals", "with print raw-values -- info locals"


@pytest.mark.slowest
@pytest.mark.parametrize("gdb", ["gdb-system"], indirect=True)
def test_every_version_agrees_with_python(gdb, python):
    outputs = session(gdb, crashing(python, *AGREED), "run", *LOCALS, "mixed frame",
                      *printing(*AGREED, *REFUSED))
    check_locals(*map(outputs.get, LOCALS))
    check_answers(outputs, json.loads(re.search(r"^{.*}$", outputs["run"], re.M)[0]), REFUSED)


@pytest.mark.slowest
def test_a_crash_live_and_in_its_core(gdb, system_python, tmp_path):
    looks = ["bt 1", *LOCALS, "set $saved = row", "macro define CLOBBER ($pc = 0, row)",
             *printing(*IN_C, *REFUSED_IN_C, "text"), "p calls", "p/x row", "p/x holder", "p *row",
             "p row->ob_type->tp_name", "p -elements 4 -- row", "bt -frame-arguments all 1",
             "bt -frame-arguments none 1", "show may-call-functions", "show may-write-memory"]
    live = session(gdb, crashing(system_python, compiler="g++"), "run", f"gcore {tmp_path}/core", *looks)
    assert re.search(rf"SIGSEGV.*\n.*row={ADDRESS} {re.escape(ROW)}, text={ADDRESS} \"C's x{{55}}\.\.\.\)", live["run"])
    for outputs in live, session(gdb, [system_python.path, tmp_path / "core"], *looks):
        check_locals(*map(outputs.get, LOCALS))
        check_answers(outputs, IN_C, REFUSED_IN_C)
        assert sorted(outputs["mixed print text"].splitlines()) == [
            'mixedframes: this is the Python frame\'s "text"; "(text)" is the native one.', 'text = "Python\'s"']
        address = variables(outputs[LOCALS[1]])["handle"]
        assert [outputs[command].split(" = ", 1)[1] for command in ("p calls", "p/x row", "p/x holder")] == [
            "0\n", f"{address}\n", f"{{number = 0xa, object = {address}}}\n"]
        assert "<class 'list'>}" in outputs["p *row"] and outputs["p row->ob_type->tp_name"].endswith('"list"\n')
        assert outputs["p -elements 4 -- row"].endswith(f"{address} [1, ...\n")
        assert f"row={address} {ROW}" in outputs["bt 1"] and ROW not in outputs["bt -frame-arguments none 1"]
        assert "x" * 190 in outputs["bt -frame-arguments all 1"] and "x" * 60 not in outputs["bt 1"]
        assert all(outputs[f"show {name}"].endswith(" on.\n") for name in ("may-call-functions", "may-write-memory"))


OWN_PRINTER = """
class Own:
    def to_string(self):
        return "the user's"
gdb.pretty_printers.append(lambda value: Own() if str(value.type) == "PyListObject *" else None)
class Watcher(gdb.Breakpoint):
    def stop(self):
        print("seen", gdb.parse_and_eval("row"))
Watcher("visit")
"""


@pytest.mark.slowest
def test_other_printers_and_the_switch(gdb, system_python, tmp_path):
    (tmp_path / "own.py").write_text(OWN_PRINTER)
    *_, ran, own, ours, _, off, printers, _, on = run_gdb(
        gdb, crashing(system_python), "set breakpoint pending on", f"source {tmp_path}/own.py", "run",
        "p list", "p row", "mixed off", "p row", "info pretty-printer", "mixed on", "p row")
    assert re.findall(rf"seen {ADDRESS} (.*)", ran) == ["0.0", "1.0", "2.0"]
    assert own == "$1 = the user's\n" and ours.endswith(f" {ROW}\n") and on.endswith(f" {ROW}\n")
    assert re.fullmatch(rf"\$3 = \(PyObject \*\) {ADDRESS}\n", off) and "mixedframes" not in printers


@pytest.mark.needs("gdbserver")
@pytest.mark.slowest
def test_breakpoint_commands_over_gdbserver(gdb, system_python, tmp_path):
    (tmp_path / "commands").write_text("break visit\ncommands\nprint row\ncontinue\nend\ncontinue\n")
    server = f"env PYTHONPATH={library_for(system_python).parent} gdbserver - {system_python.path} -B {SCRIPT}"
    *_, ran, item, _ = run_gdb(gdb, [system_python.path], "set sysroot /", "set breakpoint pending on",
                               f"target remote | {server}", f"source {tmp_path}/commands", "mixed print row[1]", "kill")
    assert re.findall(rf"\$\d = {ADDRESS} (.*)", ran) == ["0.0", "1.0", "2.0"]
    assert ROW in ran.split("SIGSEGV")[1] and item == "row[1] = 'two'\n"


@pytest.mark.slowest
def test_an_ide_expands_a_pointer_over_mi(gdb, system_python):
    requests = ["-enable-pretty-printing", "run", "-var-create self * self", "-var-update *",
                "1-var-list-children --all-values self", "2-var-list-children --all-values self.rows",
                "3-stack-list-arguments 1 0 0", "-gdb-exit", ""]
    text = run(*gdb_command(gdb, "--interpreter=mi", *crashing(system_python)),
               input="\n".join(requests)).stdout
    of_self, of_rows, arguments = re.findall(r"^\d\^done,(.*)", text, re.M)
    assert 'exp="count",numchild="0",value="-2"' in of_self and 'exp="ob_type"' in of_rows
    assert "Point(x=1, y=[2, 3])" in of_self + of_rows and re.search(rf'value="{ADDRESS} {re.escape(ROW)}"', arguments)


@pytest.mark.parametrize("gdb", ["gdb-18"], indirect=True)
def test_an_ide_expands_a_pointer_over_dap(gdb, system_python):
    def expand(parent):
        send("variables", variablesReference=parent["variablesReference"])
        return {variable["name"]: variable for variable in receive(command="variables")["variables"]}

    with debug_adapter(gdb) as (send, receive):
        send("launch", program=str(system_python.path), args=["-B", str(SCRIPT)],
             env={"PYTHONPATH": str(library_for(system_python).parent)})
        send("configurationDone")
        send("stackTrace", threadId=receive(event="stopped")["threadId"], levels=1)
        send("scopes", frameId=receive(command="stackTrace")["stackFrames"][0]["id"])
        arguments = expand(receive(command="scopes")["scopes"][0])
        members = expand(arguments["self"])
        send("disconnect", terminateDebuggee=True)
        receive(command="disconnect")
    assert re.fullmatch(rf"{ADDRESS} {re.escape(ROW)}", arguments["row"]["value"])
    assert members["count"]["value"] == "-2" and members["rows"]["value"].endswith("Point(x=1, y=[2, 3])]")


@pytest.mark.slowest
def test_pypy_is_refused(gdb, load_python):
    with load_python("pypy-3.9").start("pypy_sorting.py", "cffi", "rest", path=TARGETS) as target:
        outputs = run_gdb(gdb, ["-p", target.wait_until_blocked([target.pid]).pid], "mixed print x", "mixed print $sp")
    assert outputs == ["The values of this interpreter's frames cannot be read.\n"] * 2
