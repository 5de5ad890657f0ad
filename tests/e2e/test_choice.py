"""--match and --all-python. Each test that uses them has a host of its own, where no other process can be chosen."""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (AS_NOBODY, PSTACK, SAMPLER, TARGETS, TIMEOUT, WRITE_TO_STDERR, Target, build, for_anyone,
                     parse_folded, run, wait_until)
from hosts import Host
from test_cpython import embed, static_libpython

EXIT_FAILURE, EXIT_USAGE = 1, 2
RANKED = TARGETS / "ranked.py"


@pytest.fixture
def host():
    with Host("node17") as started:
        yield started


def start_python(host, python, *words, wrapper=()):
    """Gives its id on that host."""
    return int(host.start(*wrapper, python.path, "-c", RANKED.read_text(), *words, cwd="/").greeting)


def start_native(host, *words):
    return int(host.start("sh", "-c", "echo $$; read -r line", *words).greeting)


def pids_in(result):
    return [json.loads(line)["pid"] for line in result.stdout.splitlines() if line]


def chosen(host, *options):
    return pids_in(host.run(PSTACK, "--json", *options))


@pytest.mark.needs("root")
def test_match_and_its_combinations(host, system_python):
    train = start_python(host, system_python, "train.py", "--epochs", "3")
    server = host.start(system_python.path, RANKED, "serve.py")
    serve = int(server.greeting)
    native = start_native(host, "train.py")
    server.ask("import subprocess, threading; thread = threading.Thread(target=threading.Event().wait); thread.start()")
    thread = int(server.ask("print(thread.native_id, end='', flush=True)"))
    child = int(server.ask("child = subprocess.Popen(['sleep', '1000']); print(child.pid, end='', flush=True)"))

    assert chosen(host, "--match", "train.py") == [train, native]
    assert chosen(host, "--match", r"train\.py --epochs [0-9]+$", "--match", "serve|absent") == [train, serve]
    assert chosen(host, "--all-python") == [train, serve]
    assert chosen(host, "--all-python", "--match", "train.py") == [train]
    assert chosen(host, "--python-only", "--match", "train.py") == [train]
    assert chosen(host, "--all-python", native, thread) == [native, serve, train]
    assert chosen(host, "--subprocesses", "--match", "serve.py|^sleep") == [serve, child]

    assert f"Thread {serve}" not in host.run(PSTACK, "--match", "serve.py", "--thread", thread).stdout
    assert host.run(PSTACK, "--match", "serve.py", "--thread", train, check=False).returncode == EXIT_FAILURE
    assert f"Process {serve}:" in host.run(PSTACK, "--match", "serve.py", "-i", input="bt all\n").stdout
    several = host.run(PSTACK, "--all-python", "-i", input="", check=False)
    assert several.returncode == EXIT_USAGE and f"but 2 were chosen: {train}, {serve};" in several.stderr

    def roots():
        profile = host.run(SAMPLER, "--all-python", "-p", train, "-d", 0.1, "--mode", "wall", "-f", "folded")
        return {stack[0].split()[1] for stack in parse_folded(profile.stdout)}
    assert wait_until(lambda: len(found := roots()) > 1 and found, "both are sampled") == {str(train), str(serve)}


@pytest.mark.needs("root")
def test_no_match_and_zombies(host, system_python):
    parent = host.start(system_python.path, RANKED)
    parent.ask("import subprocess; child = subprocess.Popen(['true']); os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)")
    for program in PSTACK, SAMPLER:
        result = host.run(program, "--match", "^true", "--match", "train.py", check=False)
        assert (result.returncode, result.stdout, result.stderr) == (
            EXIT_FAILURE, "", f"{program.name}: found no process that matches '^true' or 'train.py' on node17\n")
    parent.ask("os.execvp('sh', ['sh', '-c', 'echo; read -r line'])")
    result = host.run(PSTACK, "--all-python", check=False)
    assert (result.returncode, result.stderr) == (EXIT_FAILURE, "pstack-mixed: found no Python process on node17\n")


@pytest.mark.needs("root")
def test_process_whose_main_thread_has_ended(host):
    target = host.start(build("hazards", "hazards.c", "-pthread"), "zombie-leader")
    outer = target.proc("children").strip()
    wait_until(lambda: "Z (zombie)" in run("cat", f"/proc/{outer}/status").stdout, "the main thread ends")
    assert len(chosen(host, "--match", "hazards zombie-leader")) == 1


@pytest.mark.needs("root")
def test_never_our_own(host, system_python, tmp_path):
    train = start_python(host, system_python, "train.py")
    # As srun is on the first node: no ancestor of ours.
    start_native(host, "srun", "pstack-mixed", "--json", "--match", "serve|train.py")
    start_native(host, "renamed-tool", "--match=train.py")
    host.start(SAMPLER, "-r", "1", "-o", tmp_path / "train.py.txt", "--", "sh", "-c", "echo; read -r line")
    script = tmp_path / "dump.sh"
    script.write_text(f'mkfifo {tmp_path}/idle; (read -r line <{tmp_path}/idle) >/dev/null 2>&1 &\n'
                      f'{PSTACK} --json --match "$1"; true\n')
    ours = f"{PSTACK} --json --match train.py"
    # The file is filled once every member of the pipeline has started.
    log = tmp_path / "train.py.json"
    piped = f"(echo; until [ -s {log} ]; do sleep 0.01; done; {ours})"
    for command in (["timeout", TIMEOUT, *ours.split()], ["sh", "-c", f"({ours}; true) | (cat; true)"],
                    ["sh", "-c", f"{piped} | cat | tee {log}"], ["sh", "-c", f"sh -c '{piped} | cat' | tee {log}"],
                    [system_python.path, "-c", f"import os; os.system('{ours}')"], ["sh", script, "train.py"]):
        log.unlink(missing_ok=True)
        assert pids_in(host.run(*command)) == [train], command


@pytest.mark.needs("root")
@pytest.mark.parametrize("options", ["--all-python", "--match watchdog.py"])
def test_python_that_has_itself_dumped(host, system_python, tmp_path, options):
    script = tmp_path / "watchdog.py"
    script.write_text("from subprocess import PIPE, Popen, run\nimport sys\n"
                      "with Popen([sys.executable, '-c', 'print(*open(0), end=str())'], stdin=PIPE) as reader:\n"
                      f"    run('{PSTACK} --json {options}', shell=True, stdout=reader.stdin)\n")
    (process,) = map(json.loads, host.run(system_python.path, script).stdout.splitlines())
    assert process["command"][-1] == str(script)


@pytest.mark.needs("root", "a system Python of 3.10")
def test_all_python_under_any_name(host, system_python, load_python, tmp_path):
    shared = load_python("conda-3.12")
    home = shared.path.parents[1]
    library = shutil.copy(next(home.glob("lib/libpython*.so.1.0")), tmp_path / "libengine.so")
    script = tmp_path / "script.py"
    script.write_text("import os, sys\nprint(os.getpid(), flush=True); sys.stdin.read()\n")
    renamed = shutil.copy(system_python.path, tmp_path / "worker")
    # The shell that has the library but never starts it comes first: the library must not count as harmless then.
    unstarted = host.start("env", f"LD_PRELOAD={library}", "sh", "-c", "echo $$; read -r line")
    natives = [int(unstarted.greeting), start_native(host, "python3", "train.py")]
    commands = [
        [renamed, script], [renamed, script], [load_python("pypy-3.9").path, script],
        [embed(system_python, *static_libpython(system_python), "-s"), script, ""],
        ["env", f"PYTHONHOME={home}", f"LD_PRELOAD={library}",
         embed(shared, next(home.glob("lib/libpython*.so.1.0")), f"-Wl,-rpath,{home}/lib"), script, ""],
        [system_python.path, RANKED]]
    targets = [host.start(*command) for command in commands]
    targets[-1].ask("set_title(b'gunicorn: worker')")
    pythons = [int(target.greeting) for target in targets]
    assert chosen(host, "--all-python") == pythons and not set(pythons) & set(natives)
    assert chosen(host, "--match", "^gunicorn: worker$") == pythons[-1:]


@pytest.mark.needs("root")
def test_processes_that_we_may_not_inspect(host, system_python):
    for _ in range(3):
        start_native(host, "train.py")
    as_nobody = *AS_NOBODY, for_anyone(PSTACK), "--json"
    refused = host.run(*as_nobody, "--match", "train.py", check=False)
    (message,) = refused.stderr.splitlines()
    assert refused.returncode == EXIT_FAILURE and "left out 3 processes on node17" in message and "sudo" in message

    own = host.start(*AS_NOBODY, "/usr/bin/python3", "-c", RANKED.read_text(), "train.py", cwd="/")
    own.ask("LIBC.prctl(0x59616D61, ctypes.c_long(-1))")  # PR_SET_PTRACER, for machines with Yama
    for options in ["--match", "train.py"], ["--all-python"]:
        result = host.run(*as_nobody, *options)
        assert pids_in(result) == [int(own.greeting)] and len(result.stderr.splitlines()) == 1


def start_dump_behind_ours(stack, wrapper, directory, *arguments):
    """Takes the turn to dump a process, and starts a dump that has come to wait for it. Gives both."""
    turn = os.open(directory, os.O_RDONLY)
    stack.callback(os.close, turn)
    fcntl.flock(turn, fcntl.LOCK_EX)
    trace = subprocess.Popen([*wrapper, "strace", "-qq", "-e", "trace=flock", PSTACK, "--json", *arguments],
                             stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
                             env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})  # which cannot be done under strace
    stack.enter_context(trace)
    stack.callback(trace.kill)
    assert "EAGAIN" in trace.stderr.readline()
    return turn, trace


@pytest.mark.needs("root", "strace")
def test_dumps_take_turns_and_an_ended_process_is_no_failure(host, system_python):
    first, second = (host.start(system_python.path, RANKED, "train.py") for _ in range(2))
    directory = f"/proc/{first.proc('children').strip()}/root/proc/{first.greeting}/fd"
    turn, dumper = start_dump_behind_ours(host, host.wrapper, directory, "--match", "train.py")
    by_id = host.run("strace", "-qq", "-e", "trace=flock", PSTACK, "--json", "--python-only", first.greeting,
                     env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    assert "flock" not in by_id.stderr and pids_in(by_id) == [int(first.greeting)]
    second.process.stdin.close()
    second.process.wait(TIMEOUT)
    fcntl.flock(turn, fcntl.LOCK_UN)
    output, errors = dumper.communicate(timeout=TIMEOUT)
    assert dumper.returncode == 0 and "pstack-mixed" not in errors
    assert json.loads(output)["pid"] == int(first.greeting)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_loses_no_dump_that_is_done(system_python, ending):
    """The message about the missing process finds its pipe full, so the run is stuck after the first dump."""
    with Target(system_python.path, RANKED) as target, contextlib.ExitStack() as stack:
        ends = os.pipe()
        for end in ends:
            stack.callback(os.close, end)
        os.write(ends[1], bytes(fcntl.fcntl(ends[1], fcntl.F_GETPIPE_SZ)))
        command = ["env", "--default-signal", PSTACK, "--json", "--python-only", str(target.pid), str(2 ** 22 + 1)]
        dumper = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=ends[1]))
        stack.callback(dumper.kill)
        wait_until(lambda: Path(f"/proc/{dumper.pid}/syscall").read_text().startswith(WRITE_TO_STDERR), "it is stuck")
        dumper.send_signal(ending)
        output, _ = dumper.communicate(timeout=TIMEOUT)
    assert dumper.returncode == -ending and json.loads(output)["pid"] == target.pid


@pytest.mark.parametrize("program, arguments, complaint", [
    (PSTACK, ["--match", "("], "--match: '(' is not an extended regular expression: "),
    (SAMPLER, ["--match", ""], "--match: the expression is empty"),
    (PSTACK, ["--core", "core", "--all-python"], "--core takes the place of a process id"),
    (SAMPLER, ["--match", "x", "--", "true"], "and so exclude a command"),
    (SAMPLER, ["--match", "x", "--from", "saved"], "--match goes with a recording, and not with --from"),
    (SAMPLER, ["--all-python", "--from", "saved"], "--all-python goes with a recording, and not with --from")])
def test_usage(program, arguments, complaint):
    result = run(program, *arguments, check=False)
    assert result.returncode == EXIT_USAGE and complaint in result.stderr
