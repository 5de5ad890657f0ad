"""pstack-mixed's text view, for people."""

import json
import re

from harness import PSTACK, TARGETS, TIMEOUT, Target, dump, run, start_hang, timeless, wait_for_dump
from terminal import Terminal


def test_500_idle_threads_and_a_busy_one_fit_a_screen(system_python):
    with start_hang(system_python, "crowd") as target:
        wait_for_dump(target, lambda process: sum(
            thread.get("waits_for", {}).get("kind") in ("io", "lock") for thread in process["threads"]) == 500)
        target.wait_until_blocked(target.tids()[1:])
        text = timeless(run(PSTACK, target.pid).stdout)
        ungrouped = run(PSTACK, "--no-group", target.pid).stdout
    assert text.count("\n") <= 40 and ungrouped.count("\nThread ") == 501
    assert re.search(r'\n250 threads \([\d, .]{,50}\) "idle-\*": blocked in futex; the first waits for the Event at ',
                     text)
    assert re.search(r'"reader-\*": blocked in recvfrom; the first waits for fd \d+, a Unix socket', text)
    assert re.search(r'"MainThread": running, holds the GIL\n  py  crowd ', text)


def test_paths_columns_and_source(system_python):
    with start_hang(system_python, "two_mutexes", wrapper=["env", "-C", TARGETS.parent]) as target:
        target.wait_until_blocked()
        text, full, source = (run(PSTACK, *option, target.pid).stdout
                              for option in ([], ["--full-paths"], ["--source"]))
        frames = dump(target, "--source")["threads"][0]["frames"]
    assert " threading.py:" in text and " targets/hangs.py:" in text
    assert "/threading.py:" in full and f" {TARGETS}/hangs.py:" in full
    assert len({match.start(1) - match.start() for match in re.finditer(r"(?m)^  (?:py |c  ) \S+ +(\S)", text)}) == 1
    assert re.search(r" idle +targets/hangs.py:\d+\n +\| os.read\(0, 1\)\n", source)
    assert "os.read(0, 1)" in [frame.get("source") for frame in frames]


def test_source_stays_text_and_is_never_waited_for(system_python, tmp_path):
    (tmp_path / "odd.py").write_bytes(b"\xef\xbb\xbf# one\r\n\tprint('\x1b[31m\xff')\r\n")
    run("mkfifo", tmp_path / "fifo.py")
    script = ("import os\ninner = compile('\\nos.write(1, b\"\\\\n\"); os.read(0, 1)', 'odd.py', 'exec')\n"
              "exec(compile('exec(inner)', 'fifo.py', 'exec'))")
    with Target(system_python.path, "-c", script, cwd=tmp_path, env={"PWD": str(tmp_path)}) as target:
        text = run(PSTACK, "--source", "--python-only", target.wait_until_blocked().pid).stdout
    assert re.findall(r"\| (.*)", text) == [r"print('\x1b[31m\xff')"]


def test_colour(system_python):
    with start_hang(system_python, "two_mutexes") as target:
        target.wait_until_blocked()
        plain, coloured = (timeless(run(PSTACK, *option, target.pid).stdout) for option in ([], ["--color=always"]))
        assert "\x1b" not in plain and re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
        assert len({re.search(rf"\x1b\[([\d;]+)m{kind} ", coloured)[1] for kind in ("py", "c")}) == 2
        for options, env, is_coloured in ([], {}, True), ([], {"NO_COLOR": "1"}, False), (["--color=never"], {}, False):
            with Terminal(PSTACK, *options, target.pid, env={"NO_COLOR": "", **env}) as terminal:
                assert terminal.wait_for_exit() == 0 and (b"\x1b[" in terminal.raw) == is_coloured
        assert run(PSTACK, "--color=red", target.pid, check=False).returncode == 2


def test_subprocesses(system_python):
    script = ("import multiprocessing, os, subprocess, sys\n"
              "zombie = subprocess.Popen(['true'])\n"
              "os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)\n"
              "cat = subprocess.Popen(['cat'], stdin=subprocess.PIPE)\n"
              "with multiprocessing.Pool(2):\n"
              "    print(cat.pid, *(worker.pid for worker in multiprocessing.active_children()), flush=True)\n"
              "    sys.stdin.read()")
    with Target(system_python.path, "-c", script) as target:
        cat, *workers = map(int, target.greeting.split())

        def pids(*options):
            return [json.loads(line)["pid"]
                    for line in run(PSTACK, "--json", "--subprocesses", *options).stdout.splitlines()]
        everyone = pids(target.pid, cat)
        pythons = pids("--python-only", target.pid)
        target.process.communicate(timeout=TIMEOUT)
    assert everyone[0] == target.pid and sorted(everyone[1:]) == sorted([cat, *workers])
    assert sorted(pythons) == sorted([target.pid, *workers])
