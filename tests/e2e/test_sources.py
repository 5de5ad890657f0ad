"""The source lines that --source, the shell and the GDB plugin show."""

import json
import os
import re
import zipfile

import pytest

from harness import AS_NOBODY, PSTACK, Target, build, for_anyone, only, run, run_gdb

WAIT = 'os.write(1, b"\\n"); os.read(0, 1)'
RIGHT = f"{WAIT}  # right"
UNKNOWN = "cannot tell which file app.py is: the name is relative"


def sources(target, *prefix, program=PSTACK):
    """Of the Python frames, innermost first; and the notices."""
    result = run(*prefix, program, "--json", "--source", "--python-only", target.wait_until_blocked().pid)
    return [frame.get("source") for frame in only(json.loads(result.stdout)["threads"][0], "python")], result.stderr


def in_shell(target):
    result = run(PSTACK, "-i", "--python-only", target.pid, input="frame 0\nlist\n")
    return result.stdout + result.stderr


def in_gdb(target, *commands):
    return run_gdb("gdb", ["-ex", "set host-charset UTF-8", "-p", target.pid], *commands)


@pytest.fixture
def start_app(tmp_path):
    """Starts home/app.py by its relative name. It runs `code` first, and elsewhere/app.py is another file."""
    def start(python, code, pwd="home", launcher=()):
        for directory, last_line in ("home", RIGHT), ("elsewhere", f"{WAIT}  # wrong"):
            (tmp_path / directory).mkdir(exist_ok=True)
            (tmp_path / directory / "app.py").write_text(f"import os, sys\n{code}\n{last_line}\n")
        return Target(python.path, *launcher, "app.py", cwd=tmp_path / "home", env={"PWD": str(tmp_path / pwd)})
    return start


MOVE = "os.chdir('../elsewhere')"
RUN_PATH = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"


@pytest.mark.pythons("conda-2.7", "conda-3.8")
def test_script_is_found_after_a_chdir(python, start_app):
    for code, pwd in (MOVE, "home"), ("", "elsewhere"), (f"{MOVE}; sys.path.insert(0, '/')", "."):
        with start_app(python, code, pwd) as target:
            assert sources(target) == ([RIGHT], "")


@pytest.mark.pythons("conda-3.8")
def test_script_that_could_be_either_file_is_not_shown(python, start_app):
    for code, pwd in ((f"{MOVE}; sys.path.insert(0, os.getcwd())", "home"), (MOVE, "elsewhere"),
                      ("sys.path[0] = os.path.abspath('../elsewhere')", "home")):
        with start_app(python, code, pwd) as target:
            lines, notices = sources(target)
        assert lines == [None] and UNKNOWN in notices


@pytest.mark.pythons("conda-3.8")
def test_script_of_a_launcher_is_not_looked_for_beside_the_launcher(python, start_app, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/launcher.py").write_text(RUN_PATH)
    with start_app(python, "", launcher=[tmp_path / "elsewhere/launcher.py"]) as target:
        assert sources(target)[0][0] == RIGHT


def test_other_relative_name_is_shown_only_where_the_process_started(system_python, start_app, tmp_path):
    (tmp_path / "link").symlink_to("home")
    for code, pwd, line in ("", "home", RIGHT), ("", "link", RIGHT), (MOVE, "home", None), ("", "elsewhere", None):
        with start_app(system_python, code, pwd, ["-c", RUN_PATH]) as target:
            lines, notices = sources(target)
        assert lines[0] == line and (UNKNOWN in notices) == (line is None)
        assert "cannot read '<string>': that is not the name of a file" in notices and "<frozen" not in notices


@pytest.mark.needs("gdb")
@pytest.mark.pythons("conda-3.8")
def test_shell_and_gdb_after_a_chdir(python, start_app, tmp_path):
    with start_app(python, MOVE) as target:
        for shown in in_shell(target.wait_until_blocked()), *in_gdb(target, "mixed list"):
            assert RIGHT in shown and "wrong" not in shown
    with start_app(python, MOVE, launcher=["-c", RUN_PATH]) as target:
        assert UNKNOWN in in_shell(target.wait_until_blocked()) and "wrong" not in in_shell(target)
        unaided, _, aided = in_gdb(target, "mixed list", f"directory {tmp_path}/home", "mixed list")
    assert UNKNOWN in unaided and "wrong" not in unaided and RIGHT in aided


def start_modules(python, directory, contents):
    """Each module's NEXT imports the next module, so that one stack has them all."""
    for number, content in enumerate(contents):
        action = f"import m{number + 1}" if number + 1 < len(contents) else f"import os; {WAIT}"
        (directory / f"m{number}.py").write_bytes(content.replace(b"NEXT", action.encode()))
    return Target(python.path, "-B", directory / "m0.py")


def comments(target):
    """What follows the action in each module, the first module first."""
    lines, notices = sources(target)
    return [line.split("  # ", 1)[1] for line in reversed(lines) if line and "  # " in line], notices


WORDS = {"café": ["latin-1", "Latin_1", "iso-8859-1-unix", "L1", "utf_8", "UTF8", "utf-8-sig", "mac_roman", "cp437"],
         "5 €": ["cp1252", "windows-1252", "1252", "ISO_8859_15", "latin9"], "Việt": ["utf8"], "thé": ["cp1258"],
         "表\\n~": ["shift_jis", "sjis", "cp932", "euc_jp", "iso2022_jp"], "한글": ["euc-kr", "ks_c_5601", "cp949"],
         "中文": ["gbk", "gb2312", "gb18030", "big5"], "да": ["koi8_r", "cp1251", "iso8859_5"]}


def test_coding_line_in_pythons_spellings(system_python, tmp_path):
    cases = [(word, name) for word, names in WORDS.items() for name in names]
    contents = [f"# -*- coding: {name} -*-\nNEXT  # {word}\n".encode(re.sub("-unix|-sig", "", name))
                for word, name in cases]
    with start_modules(system_python, tmp_path, contents) as target:
        shown, notices = comments(target)
    assert shown == [word for word, _ in cases] and "declares" not in notices


def test_forms_of_a_file_read_alike(system_python, tmp_path):
    line = "NEXT  # café\t.\n"
    latin = [f"#!/usr/bin/python\n# vim: set fileencoding=latin-1 :\n{line}", f"\r\n \f#coding:latin-1\r\n{line}",
             f"# decoding, coding: latin-1\r\r{line}", f"#\r# coding=latin-1\r{line}"]
    utf8 = [f"\ufeff{line}", f"\ufeff# coding: utf-8\r\n{line}", f"\f\n#\f\x1c\x85\u2028\n  \f{line}", line.rstrip(),
            f"pass\n# coding: latin-1\n{line}", f"#\n#\n# coding: latin-1\n{line}", f"'coding: latin-1'\n{line}"]
    contents = [text.encode("latin-1") for text in latin] + [text.encode() for text in utf8]
    with start_modules(system_python, tmp_path, contents) as target:
        lines, notices = sources(target)
    shown = [line for line in lines if line]
    assert len(shown) == len(contents) and "declares" not in notices
    assert all(line == re.sub(" +\\.$", "\t.", line).expandtabs() and re.fullmatch("import .*  # café +.", line)
               for line in shown)


def test_text_that_iconv_cannot_convert_is_shown_as_bytes(system_python, tmp_path):
    with start_modules(system_python, tmp_path, [b"# coding: palmos\nNEXT  # \xe9\n", b"NEXT\n"]) as target:
        (tmp_path / "m1.py").write_bytes(b"# \xff\xff coding: euc-kr")
        result = run(PSTACK, "--source", "--python-only", target.wait_until_blocked().pid)
    assert "| import m1  # \\xe9\n" in result.stdout and "| # \\xff\\xff coding" in result.stdout
    assert "m0.py declares the encoding palmos, which this program's iconv cannot convert" in result.stderr
    assert "m1.py declares the encoding euc-kr, but iconv rejects" in result.stderr


@pytest.mark.needs("gdb")
def test_shell_and_gdb_follow_a_coding_line(system_python, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    with start_modules(system_python, tmp_path, ["# coding: cp1252\r\nNEXT  # 5 €\r\n".encode("cp1252")]) as target:
        assert "# 5 €\n" in in_shell(target.wait_until_blocked())
        assert "# 5 €\n" in in_gdb(target, "mixed list")[0]


def test_each_source_that_is_out_of_reach_is_named_once(system_python, tmp_path):
    with zipfile.ZipFile(tmp_path / "lib.zip", "w") as archive:
        archive.writestr("packed.py", f"import os\ndef wait():\n    {WAIT}\nwait()\n")
    contents = [b"NEXT\n", b"\n\nNEXT\n", b"NEXT\n", f"import sys; sys.path.append('{tmp_path}/lib.zip')\n".encode()
                + b"import packed\n"]
    with start_modules(system_python, tmp_path, contents) as target:
        (tmp_path / "m0.py").unlink()
        (tmp_path / "m1.py").write_text("\n")
        os.truncate(tmp_path / "m2.py", 17 << 20)
        lines, notices = sources(target)
    assert [line for line in lines if line] == ["import packed"]
    for notice in [f"lib.zip/packed.py: it is inside the file {tmp_path}/lib.zip,", "m0.py: No such file",
                   "m1.py has only 1 lines now, but a frame is at line 3", "m2.py is larger than 16 MB"]:
        assert notices.count(notice) == 1


@pytest.mark.needs("root", "setpriv")
def test_source_that_we_may_not_read(system_python, tmp_path):
    tmp_path.chmod(0o700)
    code = f"exec(compile('import os; ' + {WAIT!r}, '{tmp_path}/closed.py', 'exec'))"
    (tmp_path / "closed.py").write_text("secret\n")
    with Target(*AS_NOBODY, system_python.path, "-c", code) as target:
        lines, notices = sources(target, *AS_NOBODY, program=for_anyone(PSTACK))
    assert not any(lines) and "closed.py: Permission denied" in notices


def test_missing_sources_of_native_code_get_one_notice():
    program = build("stacks", "stacks.c", "-g", "-pthread", "-fdebug-prefix-map=/=/nowhere/")
    with Target(program, "plain", "read").wait_until_blocked() as target:
        notices = run(PSTACK, "--source", "--all-frames", target.pid).stderr
    assert notices.count("\n") == 1 and re.search("cannot read /nowhere/.*stacks.c|files of native code", notices)
