"""GDB's own commands and its TUI, while a Python frame is selected."""

import re

import pytest

from harness import BUILD, TARGETS, Target, gdb_command, line_of, run, run_gdb, wait_until
from terminal import Terminal

SOURCE = (TARGETS / "selected.py").read_text().split("\n")
INNER, MIDDLE, MODULE = (line_of("selected.py", f"line: {name}") for name in ("inner", "middle", "module"))
# Reading libc's debug information would take most of the time.
QUICKLY = ["-iex", "set debug-file-directory"]
IN_C = "frame function native_stay"


@pytest.fixture(autouse=True)
def temporary(monkeypatch, tmp_path):
    """Where `list` keeps its copies, which a GDB that is killed leaves behind."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


@pytest.fixture
def attach(system_python):
    with system_python.start("selected.py").wait_until_blocked() as target:
        yield [*QUICKLY, "-p", target.pid]


def start(python, *arguments):
    return Target(python.path, *arguments, env={"PYTHONPATH": str(python.extension().parent)})


def listing(first, last):
    return "".join(f"{number}\t{SOURCE[number - 1]}\n" for number in range(first, last + 1))


def check(gdb, arguments, *steps, **options):
    """A step is a command, or a command and either all that it prints or a pattern to find in that."""
    steps = [(step, re.compile("")) if isinstance(step, str) else step for step in steps]
    outputs = run_gdb(gdb, arguments, *(command for command, _ in steps), **options)
    for (command, expected), output in zip(steps, outputs):
        assert output == expected if isinstance(expected, str) else expected.search(output), (command, output)
    assert "showing GDB's own frames" not in "".join(outputs)
    return outputs


def test_list_frame_variables_and_py_commands(gdb, attach, temporary):
    middle = re.compile(rf"^#\d+\.1 \[py\] middle \(word='abc'\) at .*:{MIDDLE}\n{MIDDLE}\t +inner\(word\).*\n\Z", re.M)
    traceback = "".join(f'  File "{TARGETS}/selected.py", line {line}, in {name}\n    {SOURCE[line - 1].strip()}\n'
                        for name in ("inner", "middle", "outer", "<module>")
                        for line in [line_of("selected.py", f"line: {name.strip('<>')}")])
    check(gdb, attach,
          ("py-down", "There is no newer Python frame.\n"), "py-up", "set $_ = 7",
          ("list", listing(INNER - 5, INNER + 4)), ("list", listing(INNER + 5, INNER + 14)), ("output $_", "7"),
          ("list -", listing(INNER - 5, INNER + 4)), ("list 20", listing(15, 24)), ("l 2,5", listing(2, 5)),
          ("search line: module", listing(MODULE, MODULE)),
          ("info locals", re.compile(r"\Adoubled = 'abcabc'\n\nNative frame #\d+:\n")),
          ("info args", re.compile(r"\Aword = 'abc'\ncount = 2\n\nNative frame #\d+:\n")),
          ("up", middle), ("frame", middle), ("f", middle), ("i locals", re.compile(r"\Asize = 3\n")),
          ("list", listing(MIDDLE - 5, MIDDLE + 4)), "set listsize 40", "down", ("list", listing(1, MODULE)),
          "set listsize 10", "frame 0", "python level = gdb.execute('mixed frame', to_string=True)[1:3]", "frame 0",
          ("python gdb.execute('frame ' + level)", re.compile(r"\n#\d+ +\[py\] inner ")),
          ("list", listing(INNER - 5, INNER + 4)), ("list native.c:1", re.compile("#include <Python.h>")),
          ("py-bt", "Traceback (most recent call first):\n" + traceback), ("py-up", middle),
          ("py-list", re.compile(rf"\n>{MIDDLE}\t")), ("py-list 2", re.compile(r"\A 2\t(.*\n){9} 11\t.*\n\Z")),
          ("py-locals", "word = 'abc'\nsize = 3\n"), ("py-print size", "size = 3\n"),
          ("py-up", re.compile(r"\[py\] outer ")), "py-up", ("py-up", "There is no older Python frame.\n"),
          ("py-down", re.compile(r"\[py\] outer ")), ("py-down", middle),
          (f"shell ls {temporary}", re.compile("mixedframes-")))
    assert not list(temporary.iterdir())


def test_native_frames_and_mixed_off_are_as_without_the_plugin(gdb, attach):
    native = [IN_C, "list", "list", "list -", "list 20,22", "frame", "info locals", "info locals -q how", "info args",
              "info frame", "frame apply 9 -q info args", "frame 1", "list", "complete frame ",
              "complete list native_s"]
    # The last of these frames are ones that run Python.
    off = [word for level in range(7) for word in (f"frame {level}", "info args")]
    off += [IN_C, "list", "bt", "info sources"]
    state = "python print([each.name for each in [*gdb.frame_filters.values(), *gdb.frame_unwinders]])"
    attach = ["-iex", "set print raw-values on", "-iex", "set print raw-frame-arguments on", *attach]
    outputs = check(gdb, attach, "mixed frame", "list", *native, "mixed frame", ("mixed off", ""), *off, state,
                    "show user", ("py-bt", re.compile("mixedframes is off")), "mixed on", "mixed frame",
                    ("list", listing(INNER - 5, INNER + 4)), ("bt", re.compile(r"\n    \[py\] middle")),
                    (state, re.compile("'mixedframes'.*'mixedframes'")),
                    "display 6 * 7", "mixed off", ("info display", re.compile(r"6 \* 7")))
    own = run_gdb(gdb, attach, *native, *off, state, plugin=False)
    assert outputs[2:][:len(native)] == own[:len(native)]
    *after, hooks = outputs[4 + len(native):][:len(off) + 2]
    assert after == own[len(native):]
    assert all(line.startswith("User command") for line in hooks.split("\n") if line)


def test_what_others_define_is_kept(gdb, attach, tmp_path):
    def define(name):
        (tmp_path / name).write_text(f"define {name}\necho own {name}\\n\nend\n")
        return f"source {tmp_path / name}"

    def register(name):
        return (f"python type('Own', (gdb.Command,), dict(invoke=lambda *_: print('own {name}')))"
                f"('{name}', gdb.COMMAND_STACK)")
    names = ("py-bt", "py-up", "py-list", "hookpost-frame", "hook-list")
    check(gdb, attach, register("py-bt"), define("py-up"), define("hookpost-frame"),
          f"source {BUILD}/share/mixedframes/mixedframes", register("py-list"), define("hook-list"), "mixed off",
          "mixed on", "mixed frame", ("py-print count", "count = 2\n"),
          *((name.replace("hookpost-", "").replace("hook-", ""), re.compile(f"^own {name}$", re.M)) for name in names),
          plugin=False)


@pytest.mark.slow
def test_first_line_at_a_stop_and_a_file_of_one_line(gdb, system_python, tmp_path):
    line = "import os; os.getppid()"
    script = tmp_path / "a b'.py"
    script.write_text(line)
    check(gdb, [*QUICKLY, system_python.path], "set breakpoint pending on", "break getppid", f'run "{script}"',
          "mixed frame", "tbreak *$pc", "continue",
          ("bt 1", re.compile(r"#0 +\[py\]")), ("list", re.compile(rf"\A1\t{re.escape(line)}\n")),
          ("frame", re.compile(r"\n#0 +\[py\]")), "run", "mixed frame", ("list", re.compile(r"\A1\timport")), "kill")


def test_a_frame_without_a_file_and_a_source_outside_the_locale(gdb, system_python, tmp_path, monkeypatch, temporary):
    (tmp_path / "imported.py").write_bytes("import native\nnative.stay('ready', 'poll', 0)  # caf\xe9\n".encode())
    with start(system_python, "-Bc", f"import sys; sys.path.append('{tmp_path}'); import imported") as target:
        monkeypatch.setenv("LC_ALL", "C")
        escaped = re.compile(r"\n2\tnative.*# caf\\xc3\\xa9\n")
        check(gdb, [*QUICKLY, "-p", target.wait_until_blocked().pid], ("py-up", escaped), ("list", escaped),
              (f"shell stat -c %a {temporary}/*/*/imported.py", "400\n"),
              ("py-bt", re.compile(r"\n  \[py\] import imported\n")), "py-up",
              ("list", re.compile("this frame has no source file")))


@pytest.mark.slow
def test_a_call_keeps_the_selection(gdb, attach):
    check(gdb, attach, "py-up", "py-up", ("print (int)getpid()", re.compile(r"\$1 = \d+")),
          ("info locals", re.compile(r"\Asize = 3\n")))


@pytest.mark.slow
def test_machine_interface_gets_no_hints(gdb, attach):
    commands = ["mixed frame", "info frame", "print doubled", "-stack-list-locals 0", "-stack-info-frame"]
    output = run(*gdb_command(gdb, "-i=mi", *attach), input="\n".join(commands) + "\n", errors="replace").stdout
    assert "[py] inner" in output and "^done,locals=[]" in output and "mixedframes:" not in output


class Console(Terminal):
    """Prompts are numbered, so that a command is typed only once GDB waits for it. Sooner, the terminal echoes it."""
    SETUP = ("set pagination off", "set confirm off",
             "python import itertools; gdb.prompt_hook = lambda _, count=itertools.count(1): f'(gdb {next(count)}) '")

    def __init__(self, gdb, arguments):
        super().__init__(*gdb_command(gdb, *(word for command in self.SETUP for word in ("-iex", command)), *arguments),
                         columns=120, lines=40, env={"PYTHONDONTWRITEBYTECODE": "1", "DEBUGINFOD_URLS": ""})
        self.prompt = 0

    def __enter__(self):
        self.wait_for_prompt()
        return self

    def wait_for_prompt(self):
        def new_prompt():
            row = self.text().split("\n")[self.screen.cursor.y][:self.screen.cursor.x].strip()
            return re.fullmatch(rf"\(gdb (?!{self.prompt}\))(\d+)\)", row)
        self.prompt = wait_until(new_prompt, "GDB prompts")[1]

    def enter(self, *commands):
        """Gives the screen once GDB has run them all."""
        for command in commands:
            self.type(command + "\n")
            self.wait_for_prompt()
        return self.text()

    def marked(self):
        """The text that is in reverse video inside the top window's border."""
        cells = (self.screen.buffer[row][column] for row in range(1, self.screen.lines // 2)
                 for column in range(1, self.screen.columns - 1))
        return " ".join("".join(cell.data for cell in cells if cell.reverse).split())


def test_hints_repeats_and_the_tui(gdb, system_python, tmp_path):
    script = tmp_path / "selected.py"
    script.write_text("\n".join(SOURCE).replace("line: comment", "\x1b[2J\x1b[7m" + "long " * 40))
    with start(system_python, script).wait_until_blocked() as target, \
            Console(gdb, [*QUICKLY, "-p", target.pid]) as console:
        assert "mixedframes:" not in console.enter("print doubled", "mixed frame", "print 1")
        screen = console.enter("print doubled", "print doubled", "list 1,2", "")
        assert screen.count('"mixed print"') == 1 and re.search(r"\n12 +size = len", screen)
        assert r"# \x1b[2J" in screen
        assert '"mixed break"' in console.enter("set breakpoint pending off", "break 12")

        assert r"# \x1b[2J" in console.enter("tui enable")
        assert console.marked() == f'> {INNER} native.stay("ready", "poll", 0) # line: inner'
        assert "[py] middle at" in console.enter("up", "frame").split("\n")[0]
        assert console.marked() == f"> {MIDDLE} inner(word) # line: middle"
        screen = console.enter(IN_C)
        assert "native.c" in screen.split("\n")[0] and "import native" not in screen
        assert "wait_forever(how);" in console.marked()
        assert "import native" not in console.enter("up 99")
        console.type("\x1b[5~")  # Page Up
        console.wait_for("import native")
        console.enter("mixed frame")
        console.resize(60, 20)
        console.wait_for(rf"\A.*\[py\] <module>.*\n(.*\n){{3,12}}.> +{MODULE} outer\(\).*\n")
        console.resize(120, 40)
        script.unlink()
        assert re.match(r".*\[py\] outer.*\n.*selected.py", console.enter("down")) and not console.marked()
        assert "[py]" not in console.enter("mixed off").split("\n")[0]
        assert "[py] inner" in console.enter("mixed on", "frame 0", "mixed frame").split("\n")[0]
        assert '"list" stays in its last file' in console.enter("tui disable", "list")
        assert b"Python Exception" not in console.raw and b"GDB's own frames" not in console.raw


@pytest.mark.slow
def test_other_layouts_of_the_tui(gdb, attach):
    def windows():
        return re.findall(r"^(src|asm|regs|python|cmd) +\d+", console.enter("info win").rsplit("Name ", 1)[1], re.M)
    with Console(gdb, ["-tui", *attach]) as console:
        console.enter(IN_C, "layout split", "focus cmd", "mixed frame")
        assert windows() == ["python", "asm", "cmd"] and re.search(r"^cmd .*has focus", console.text(), re.M)
        console.enter(IN_C)
        assert windows() == ["src", "asm", "cmd"]
        console.enter("layout src", "layout regs", "mixed frame")
        assert windows() == ["regs", "python", "cmd"]
        console.enter(IN_C)
        assert windows() == ["regs", "src", "cmd"]
        assert re.search(r"def inner(.*\n)+.*\) list", console.enter("layout src", "mixed frame", "list"))
        console.enter("up")
        assert windows() == ["python", "cmd"]
        console.enter("layout asm", "up")
        assert windows() == ["asm", "cmd"]
        console.enter("tui new-layout both {-horizontal src 1 python 1} 2 status 0 cmd 1", "mixed frame", "layout both")
        assert re.search(r"> +\d+ +native.call", console.enter())
        assert "No Python frame is selected." in console.enter(IN_C) and windows() == ["src", "python", "cmd"]


@pytest.mark.slow
def test_hints_for_stepping(gdb, system_python):
    # An attach could find the program in a Python frame, where "break" rightly gets its hint.
    with Console(gdb, [*QUICKLY, "--args", system_python.path, "-c", "import os\nwhile True: os.getppid()"]) as console:
        assert "mixedframes:" not in console.enter("set breakpoint pending on", "tbreak getppid", "run",
                                                   "break getppid", "continue", "finish", "continue")
        for command, hint in ("info frame", "frame"), ("next", "next"), ("step", "step"), ("finish", "finish"):
            assert f'"mixed {hint}" ' in console.enter("continue", "mixed frame", command)


@pytest.mark.slow
def test_list_and_the_tui_follow_python_steps(gdb, system_python, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(system_python.extension().parent))
    with Console(gdb, [*QUICKLY, "--args", system_python.path, TARGETS / "selected.py"]) as console:
        console.enter("set listsize 1", f"mixed break selected.py:{MIDDLE - 1}", "run")
        assert re.search(rf"\) list\n{MIDDLE - 1} ", console.enter("list"))
        console.enter("tui enable", "mixed next")
        assert console.marked().startswith(f"> {MIDDLE} inner(word)")
        assert "mixedframes:" not in console.enter("mixed step") and "doubled = word" in console.marked()
        assert "[py]" not in console.enter("kill").split("\n")[0]
