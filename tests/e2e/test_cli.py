"""The command lines: output, options, errors and exit statuses."""

import json
import os
import re
import subprocess

import pytest

from harness import (AS_NOBODY, PSTACK, SAMPLER, TARGETS, Target, build, dump, for_anyone, line_of, only, parse_folded,
                     run, timeless)


def both(pid):
    return [[PSTACK, pid], [SAMPLER, "-p", pid]]


def assert_fails(command, status, message, **options):
    """Without -d, a sampler that began to sample would run into the time limit."""
    result = run(*command, check=False, **options)
    assert (result.returncode, result.stdout) == (status, "")
    assert re.fullmatch(rf"(pstack-mixed|poorman-sample): .*{message}.*\n", result.stderr), result.stderr


@pytest.fixture
def idle():
    with Target(build("stacks", "stacks.c", "-pthread"), "plain", "poll").wait_until_blocked() as target:
        yield target


def test_text_view(system_python):
    with system_python.start("chain.py", "read").wait_until_blocked() as target:
        result = run(PSTACK, "--full-paths", target.pid)
    lines = result.stdout.split("\n")
    assert result.stderr == ""
    assert lines[0] == (f"Process {target.pid}: {system_python.path} {TARGETS / 'chain.py'} read  "
                        f"(CPython {system_python.release})")
    assert re.fullmatch(rf'Thread {target.pid} ".+": blocked in read, holds the GIL, waits for fd .*', lines[2])
    assert re.search(rf"\n  py  callback +{TARGETS}/chain.py:{line_of('chain.py', 'line: callback')}"
                     rf"\n  c   through_c +native.c:{line_of('native.c', 'line: through_c')} +native.so\n",
                     result.stdout)


def test_json_keys(system_python):
    with system_python.start("chain.py", "read").wait_until_blocked() as target:
        process = dump(target)
    (thread,) = process["threads"]
    assert list(process) == ["schema", "pid", "ppid", "host", "time", "start_ticks", "command", "runtimes",
                             "directory", "threads", "deadlocks", "probable_deadlocks"]
    assert (process["schema"], process["pid"]) == (1, target.pid)
    assert process["command"] == [str(system_python.path), str(TARGETS / "chain.py"), "read"]
    thread.pop("idle_us", None)  # a busy machine may not tell
    assert list(thread) == ["tid", "name", "state", "syscall", "gil", "waits_for", "cpu_us", "switches", "complete",
                            "frames"]
    assert list(only(thread, "python")[0]) == ["kind", "function", "file", "line"]
    assert list(only(thread, "native")[-1]) == ["kind", "function", "file", "line", "module", "build_id",
                                                "module_offset", "pc"]


def test_identical_threads_are_grouped_and_one_can_be_picked(system_python):
    with system_python.start("threads.py", 0).wait_until_blocked() as target:
        tids = target.tids()
        low, _, high = sorted(tids[1:4])
        assert re.search(rf'\n3 threads \({low}.*{high}\) "worker-\*": blocked in futex, waits for the Lock `never`\n',
                         timeless(run(PSTACK, target.pid).stdout))
        assert run(PSTACK, "--no-group", target.pid).stdout.count("\nThread ") == len(tids)
        assert [thread["name"] for thread in dump(target, "--thread", tids[2])["threads"]] == ["worker-1"]
        assert_fails([PSTACK, "--thread", os.getpid(), target.pid], 1, f"has no thread {os.getpid()}")
        assert f"{tids[2]} is a thread of process {target.pid}" in run(PSTACK, tids[2]).stderr


def test_recursion_is_folded(system_python):
    with system_python.start("deep.py", 100, "read", "main").wait_until_blocked() as target:
        assert "\n  ... the 3 frames above, 99 more times\n" in run(PSTACK, target.pid).stdout
        assert run(PSTACK, "--no-group", target.pid).stdout.count("descend") == 101


def test_text_from_the_target_stays_text(system_python):
    name, path = 'f;"\\\n\x1b[31m\x9b\u202e', "/bad\udcff.py"
    wanted = {"thread": "a\nb;\x1b]0;", "frames": [[name, path]]}
    with system_python.start("names.py", json.dumps(wanted)).wait_until_blocked() as target:
        (thread,) = dump(target)["threads"]
        text = run(PSTACK, target.pid).stdout
        report, folded = (run(SAMPLER, "-p", target.pid, "-d", 0.3, "--mode", "wall", "--threads", "-f", kind).stdout
                          for kind in ("report", "folded"))
    assert thread["name"] == wanted["thread"]
    assert [only(thread, "python")[1][key] for key in ("function", "file")] == [name, "/bad\ufffd.py"]
    escaped = r'f;"\\x0a\x1b[31m\xc2\x9b\xe2\x80\xae'
    assert escaped in text and escaped in report and r"/bad\xff.py:2" in text
    assert not set("\x1b\x9b\u202e") & set(text + report + folded)
    (stack,) = parse_folded(folded)
    assert stack[0] == rf"thread {target.pid} (a\x0ab:\x1b]0:)"
    assert stack[2] == escaped.replace(";", ":") + r" (/bad\xff.py:2)"


def test_several_processes(idle):
    gone = subprocess.Popen(["true"])
    gone.wait()
    result = run(PSTACK, "--json", idle.pid, gone.pid, idle.pid, check=False)
    assert [json.loads(line)["pid"] for line in result.stdout.splitlines()] == [idle.pid] * 2
    assert result.returncode == 1 and result.stderr == f"pstack-mixed: no such process: {gone.pid}\n"


@pytest.mark.parametrize("program", [PSTACK, SAMPLER], ids=lambda path: path.name)
def test_help_and_version(program):
    assert "Examples:" in run(program, "--help").stdout
    assert re.fullmatch(rf"{program.name} \(mixedframes\) \d+\.\d+\.\d+\n", run(program, "--version").stdout)


@pytest.mark.parametrize("command, message", [
    ([PSTACK], "no process id given"),
    ([PSTACK, "12x"], "'12x' is not a process id"),
    ([PSTACK, "0"], "'0' is not a process id"),
    ([PSTACK, "99999999999"], "is not a process id"),
    ([PSTACK, "--frobnicate", "{}"], "option '--frobnicate'"),
    ([PSTACK, "-z", "{}"], "unknown option '-z'"),
    ([PSTACK, "--json=yes", "{}"], "'--json' takes no value"),
    ([PSTACK, "{}", "--thread"], "'--thread' needs a value"),
    ([PSTACK, "--python-only", "--all-frames", "{}"], "exclude each other"),
    ([SAMPLER], "use -p PID"),
    ([SAMPLER, "{}"], "unexpected argument"),
    ([SAMPLER, "-p", "{}", "-r", "0"], "the rate must be a number"),
    ([SAMPLER, "-p", "{}", "-r", "nan"], "the rate must be a number"),
    ([SAMPLER, "-p", "{}", "-d", "-1"], "the duration in seconds must be"),
    ([SAMPLER, "-p", "{}", "-d", "5x"], "not '5x'"),
    ([SAMPLER, "-p", "{}", "--mode", "fast"], "unknown mode 'fast': use cpu, wall or gil"),
    ([SAMPLER, "-p", "{}", "-f", "png"], "unknown format 'png'"),
    ([SAMPLER, "-p", "{}", "-o", "out.png"], "no format goes with the name"),
    ([SAMPLER, "-p", "{}", "--", "true"], "-p and a command exclude each other"),
    ([SAMPLER, "-p", "{}", "--top"], "--top needs a terminal"),
    ([SAMPLER, "-p", "{}", "--rotate", "5"], "--rotate needs -o with a time pattern"),
    ([SAMPLER, "-p", "{}", "--rotate", "5", "-o", "%H%M.pprof"], "a name of its own"),
    ([SAMPLER, "-p", "{}", "--rotate", "0.1", "-o", "%s.pprof"], "the interval in seconds must be"),
    ([SAMPLER, "-p", "{}", "-o", "same", "--stats", "./same"], "cannot both go to"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_usage(idle, command, message):
    assert_fails([idle.pid if word == "{}" else word for word in command], 2, re.escape(message))


def test_no_such_process_and_a_zombie(tmp_path):
    child = subprocess.Popen(["true"])
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    for command in both(child.pid):
        assert_fails(command, 1, f"process {child.pid} is a zombie")
    child.wait()
    earlier = tmp_path / "earlier.txt"
    earlier.write_text("an earlier profile")
    for command in *both(child.pid), [SAMPLER, "-p", child.pid, "-o", earlier]:
        assert_fails(command, 1, f"no such process: {child.pid}")
    assert earlier.read_text() == "an earlier profile"


def test_python_only_without_python(idle):
    assert_fails([PSTACK, "--python-only", idle.pid], 1, "runs no Python")


@pytest.mark.parametrize("option", ["-o", "--stats"])
def test_unwritable_output(idle, tmp_path, option):
    assert_fails([SAMPLER, "-p", idle.pid, option, tmp_path / "absent/out"], 1, "cannot write .*out: No such file")
    assert_fails([SAMPLER, "-p", idle.pid, option, tmp_path], 1, "Is a directory")


def test_closed_pipe_is_no_error_to_report(idle):
    reader, writer = os.pipe()
    os.close(reader)
    for restore_signals in True, False:  # with SIGPIPE fatal, and ignored
        result = subprocess.run([PSTACK, str(idle.pid)], stdout=writer, stderr=subprocess.PIPE,
                                restore_signals=restore_signals)
        assert result.stderr == b"" and result.returncode != 0
    os.close(writer)


@pytest.mark.needs("root", "setpriv")
def test_another_user(idle):
    for program, *arguments in both(idle.pid):
        assert_fails([*AS_NOBODY, for_anyone(program), *arguments], 1, r"another user .*uid 0.*use sudo")


@pytest.mark.needs("root", "setpriv")
def test_unprivileged_user_and_root_without_the_capability():
    path = for_anyone(build("stacks", "stacks.c", "-pthread"))
    with Target(*AS_NOBODY, "--pdeathsig=keep", path, "plain", "spin").wait_until_spinning() as target:
        assert "never_returns" in run(*AS_NOBODY, for_anyone(PSTACK), target.pid).stdout
        for command in both(target.pid):
            assert_fails(["setpriv", "--bounding-set=-sys_ptrace", *command], 1, "lack the capability CAP_SYS_PTRACE")
