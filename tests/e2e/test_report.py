"""The report names the cause: on real servers with planted faults, and on small programs with one fault each."""

import contextlib
import os
import re
import shutil

import pytest

import harness
import web
from harness import SAMPLER, TARGETS, line_of, parse_folded, run, wait_until
from terminal import Terminal


def report_of(target, *options, seconds=1):
    return run(SAMPLER, "-p", target.pid, "-d", seconds, "--capture", harness.capture, *options).stdout


def report_with(pattern, target, *options):
    """Chance decides when a short wait or the end of a pause is met. Gives the match."""
    def record():
        report = report_of(target, *options)
        print(report[:3000])
        return re.search(pattern, report)
    return wait_until(record, f"a report has {pattern}")


def first_screen(*arguments):
    """In one line, with single spaces."""
    with Terminal(SAMPLER, *arguments, columns=80) as terminal:
        assert terminal.wait_for_exit() == 0
        screen = terminal.text()
    print(screen)
    assert screen.lstrip("\n").startswith(("Process", "Base"))
    return " ".join(screen.split())


def lead_of(report):
    return report.split("\n\n")[1]


@pytest.mark.pythons("web")
@pytest.mark.needs("unshare")
def test_django_under_gunicorn(python, tmp_path):
    slow, books = (line_of("library_site/views.py", f"line: {view}") for view in ("slow", "books"))
    with web.django_site(python, tmp_path, workers=3) as site, web.clients(site.port, "/slow", "/books"):
        screen = first_screen("-p", site.pid, "--subprocesses", "-d", 2, "-o", "-", "-o", tmp_path / "all.txt")
        report_with(rf"books +views.py:{books} .*many short waits on 127.0.0.1:{site.database}", site,
                    "--subprocesses", "--mode", "wall", "-r", 250)
    assert re.search(r"host \S+, \d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S+ 3 workers, busy \d+% \(set aside: 1 idle process, "
                     r"[\d.]+ threads? accepting\)", screen)
    wait = re.search(rf"slow views.py:{slow} through django's CursorWrapper.execute: "
                     rf"waits on 127.0.0.1:{site.database}; longest wait ([\d.]+) (m?s)", screen)
    assert wait[2] == "s" or float(wait[1]) > 150
    assert re.search(rf"books views.py:{books} through (django's )?ForwardManyToOneDescriptor.__get__: ", screen)
    assert "cut to fit the screen" in screen
    whole = (tmp_path / "all.txt").read_text()
    assert re.search(r"library, in busy time\n(.+\n){,3} *\S+% +(9\d|100)\.\d%  django\n", whole)
    assert whole.count("\n") > 100 and "cut to fit" not in whole and "SyncWorker.wait " in whole


@pytest.mark.needs("aiohttp", "uvloop")
@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_aiohttp_server(system_python, loop):
    legacy, supplier = (line_of("stalling_server.py", f"line: {name}") for name in ("legacy", "supplier"))
    with system_python.start("stalling_server.py", loop) as server:
        with web.clients(int(server.greeting), "/quote", "/legacy"):
            screen = first_screen("-p", server.pid, "-d", 1.5, "--tasks")
    assert f"% legacy stalling_server.py:{legacy} sleeps" in screen
    assert re.search(rf"Event loop stalled for up to \d+ ms by legacy \(stalling_server.py:{legacy}\)", screen)
    assert re.search(rf"idle\) \d+% ask_supplier stalling_server.py:{supplier} awaits asyncio's sleep", screen)


@pytest.mark.ways
@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_waits_are_named_and_idle_threads_set_aside(system_python, mode):
    with system_python.start("faults.py", "waits") as target:
        server, own = target.greeting.split()
        wait_until(lambda: "wait4" in run(harness.PSTACK, target.pid).stdout, "the child runs")
        # It ends between two ticks, which the averages must not count as time without threads.
        report = report_of(target.wait_until_blocked(), "--mode", mode, "-r", 20, seconds=0.512)
    lead = lead_of(report)
    assert lead.startswith("6.0 threads busy on average (set aside: 1 thread accepting, 3 waiting for work, "
                           "1 joining others, 1 in the background)\n")
    found = dict(re.findall(r" 17% .*?(\w+) +faults.py:\d+ +(.*); longest wait \d+ ms", lead))
    assert re.fullmatch(r"through queue's (Queue.)?get: waits on a lock", found.pop("borrow_connection"))
    assert found == {"take_lock": "waits on a lock", "ask_server": f"waits on 127.0.0.1:{server}",
                     "read_request": f"waits on a client of 127.0.0.1:{own}", "read_pipe": "waits on a pipe",
                     "run_child": "through subprocess's run: waits for a child process"}
    aside = report.split("Set aside")[1].split("\n\n")[0]
    assert set(re.findall(r"% +(\w+) ", aside)) == {"_worker", "consume", "heartbeat", "accept", "supervise"}


@pytest.mark.ways
@pytest.mark.parametrize("mode", ["cpu", "wall", "gil"])
def test_saturated_gil(system_python, mode):
    with system_python.start("faults.py", "saturated") as target:
        report = report_of(target, "--mode", mode, seconds=0.7)
    held, waiters = re.search(r"\nGIL held (\d+)% of the time, (\S+) threads wait; held by crunch "
                              r"\(faults.py:\d+\) 100%", report).groups()
    assert int(held) > 60 and 1.5 < float(waiters) <= 3.5
    assert re.search(r"% +crunch +faults.py:\d+ +(computes \(\d+%\), )?waits for the GIL", report)


def assert_own_clock_has(target, what, found):
    """The last one may still be under way. A report rounds to a tenth of a second, or to a millisecond."""
    least = 1000 * float(found["length"]) - 50 if found["unit"] == "s" else float(found["length"]) - 1
    wait_until(lambda: float(target.ask(what)) >= least, f"its own clock has such a {what}")


LENGTH = r"(?P<length>[\d.]+) (?P<unit>m?s)"


@pytest.mark.since(3, 8)
@pytest.mark.slowest
@pytest.mark.ways
def test_longest_collection_is_one_collection(python):
    with python.start("faults.py", "collections") as target:
        found = report_with(rf"Garbage collection \d+% of running time; longest pause {LENGTH}, in "
                            rf"collect_again_and_again \(faults.py:{line_of('faults.py', 'line: collect')}\)",
                            target, "-r", 500, "-d", 0.6)
        assert_own_clock_has(target, "collection", found)


@pytest.mark.since(3, 8)
@pytest.mark.slowest
@pytest.mark.ways
def test_stall_is_told_from_many_short_callbacks(python):
    with python.start("faults.py", "stalls") as target:
        found = report_with(rf"Event loop stalled.* {LENGTH} by block \(faults.py:{line_of('faults.py', 'line: block')}"
                            r"\).*", target)
        assert_own_clock_has(target, "stall", found)
        turn = float(target.ask("turn"))
    assert "take_turns" not in found[0] or turn > 45


def test_time_in_the_queue_for_a_cpu(system_python):
    """With rivals on its one CPU, it computes as long as its main thread waits, on a small part of that CPU."""
    pinned = "taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))
    with contextlib.ExitStack() as targets:
        target, *_ = (targets.enter_context(system_python.start("faults.py", "alone", wrapper=pinned)) for _ in "abc")
        found = report_with(r"(?s)(\d+)% +100% +crunch .*ready to run got a CPU only (\d+)% of the time", target)
    assert 45 <= int(found[1]) <= 55 and int(found[2]) < 50


def test_installed_application_stands_in(system_python, tmp_path):
    package = tmp_path / "lib/site-packages/shop"
    package.mkdir(parents=True)
    (package / "__main__.py").write_text("import json\ndef export():\n    print(flush=True)\n"
                                         "    while True: json.dumps([1.5] * 999)\nexport()\n")
    with harness.Target(system_python.path, "-m", "shop", env={"PYTHONPATH": str(package.parent)}) as target:
        report = report_of(target, "--mode", "wall", seconds=0.3)
    assert re.search(r"\n100% +export +shop/__main__.py:4 +through dumps: calls json", report)
    assert "so installed code stands in" in report


def test_several_processes_outputs_and_a_choice_of_threads(system_python, tmp_path):
    with system_python.start("faults.py", "saturated") as one, system_python.start("faults.py", "saturated") as other:
        def record(*options):
            return run(SAMPLER, "-p", one.pid, "-p", other.pid, "-p", one.pid, "-d", 0.2, "--mode", "wall", *options)
        report = record("-o", tmp_path / "a.folded", "-f", "folded", "-o", tmp_path / "b.txt", "-o", "-").stdout
        chosen = record("-f", "folded", "--threads", "--merge", "--only-thread", "*-[01]", "--only-thread", other.pid)
        by_word = record("-f", "folded", "--only-thread", "MainThread").stdout
        none = record("-f", "folded", "--only-thread", "crunch")
    stacks = parse_folded((tmp_path / "a.folded").read_text())
    assert stacks == parse_folded((tmp_path / "b.txt").read_text())
    assert {int(stack[0].split()[1]) for stack in stacks} == {one.pid, other.pid}
    assert f"and 1 more: {system_python.path}" in report and f"\n{sum(stacks.values())} samples in" in report
    assert sorted(re.sub(r"thread \d+ ", "", root) for root in {stack[0] for stack in parse_folded(chosen.stdout)}) == [
        "(MainThread)", "(cruncher-0)", "(cruncher-0)", "(cruncher-1)", "(cruncher-1)"]
    assert "tell_longest" in by_word and "crunch " not in by_word
    assert not none.stdout and re.search(r"matches no thread.*\(cruncher-0\)", none.stderr)


@pytest.mark.parametrize("options, message", [
    (["-o", "a.txt", "-o", "./a.txt"], "two outputs cannot both go to"),
    (["-o", "a", "-f", "folded", "-o", "b", "-f", "pprof"], "two formats are given for 'b'"),
    (["--diff", "a.pprof", "-o", "b.folded"], "--diff goes with a report"),
    (["--from", "a.pprof"], "--from excludes -p"),
])
def test_outputs_that_contradict_each_other(options, message, tmp_path):
    result = run(SAMPLER, *options, "-p", 1, check=False, cwd=tmp_path)
    assert result.returncode == 2 and message in result.stderr and not list(tmp_path.iterdir())


def test_diff(system_python, tmp_path):
    """Each release has a directory of its own, and the base is from an older one."""
    def record(release, parse, render, *options):
        (tmp_path / release).mkdir()
        script = shutil.copy(TARGETS / "versions.py", tmp_path / release)
        return run(SAMPLER, "-r", 1000, *options, "--", system_python.path, script, parse, render).stdout

    def changes(report):
        table = report.split("your code, with the libraries that it calls\n")[1].split("\n\n")[0]
        return {row.split()[3]: float(row.split()[0][:-1]) for row in table.split("\n")}
    base, now = tmp_path / "base.pprof", tmp_path / "now.pprof"
    record("1", 0.1, 0.3, "-o", base, "-o", tmp_path / "base.folded")
    report = record("2", 0.4, 0.1, "--diff", base, "-o", "-", "-o", now)
    assert changes(report) == pytest.approx({"parse": 0.3, "render": -0.2}, abs=0.08)
    assert run(SAMPLER, "--from", now, "--diff", base).stdout == report
    assert "No function grew or shrank" in run(SAMPLER, "--from", now, "--diff", now).stdout
    by_share = changes(run(SAMPLER, "--from", now, "--diff", tmp_path / "base.folded").stdout)
    assert by_share["parse"] > 25 and by_share["render"] < -25
    assert "for each second recorded" in run(SAMPLER, "--from", now, "--diff", base, "--diff", base).stdout
    assert re.search(r"s parse \S*versions.py", first_screen("--from", now, "--diff", base))


def test_diff_of_waits_and_of_a_thread_among_tasks(system_python, tmp_path):
    def diff(now, base):
        return run(SAMPLER, "--from", tmp_path / now, "--diff", tmp_path / base).stdout

    with system_python.start("faults.py", "changing") as target:
        for name in "base", "now":
            report_of(target, "-o", tmp_path / f"{name}.pprof", seconds=0.6)
            report_of(target, "--tasks", "-o", tmp_path / f"{name}-tasks.pprof", "-o", tmp_path / f"{name}.folded",
                      seconds=0.6)
            target.ask()
    assert re.search(r"your code's waits.*\n +\+\d+\.\d% .* take_lock ", diff("now.pprof", "base.pprof"))
    assert re.search(r"that it calls\n +\+\d+\.\d% .* take_lock ", diff("now-tasks.pprof", "base-tasks.pprof"))
    assert "No function grew or shrank" in diff("now-tasks.pprof", "now.folded")


def test_waits_that_look_idle_and_the_reverse(system_python, tmp_path):
    with system_python.start("faults.py", "lookalikes", tmp_path / "database") as target:
        lead = lead_of(report_with(r"(?s).*exhausted pool.*", target, "--mode", "wall")[0])
    assert set(re.findall(r"\n *[1-9]\d%  (\w+) ", lead)) == {"write", "run_with_timeout"}
    assert re.search(r"run_with_timeout .*waits for a child process", lead)
    assert re.search(r"exhausted pool looks like too: share_one_connection", lead)


def test_live_view_agrees_with_the_report_on_long_sleeps(system_python):
    with harness.Target(system_python.path, "-c", "import time\nprint(flush=True)\nwhile True:\n"
                        "    time.sleep(0.6)\n    time.sleep(0.6)\n    time.sleep(0.6)") as target:
        with Terminal(SAMPLER, "-p", target.pid, "--top", "--mode", "wall") as terminal:
            terminal.wait_for(r"Busy (100|[6-9]\d)%(?s:.*)sleeps; longest wait [56]\d\d ms")


@pytest.mark.parametrize("fault, remark", [
    ("collections", r"Garbage collection \d+% of running time; longest pause"),
    ("stalls", r"Event loop stalled.* by block "),
])
def test_live_view_names_pauses(system_python, fault, remark):
    with system_python.start("faults.py", fault) as target, Terminal(SAMPLER, "-p", target.pid, "--top") as terminal:
        terminal.wait_for(remark)


def test_processes_that_follow_each_other_are_not_added_up(system_python):
    script = ("import subprocess, sys, threading as t; t.Thread(target=t.Event().wait, daemon=True).start()\n"
              "for _ in range(4): subprocess.run([sys.executable, sys.argv[1], '0', '0'])")
    report = run(SAMPLER, "--subprocesses", "--mode", "wall", "--", system_python.path, "-c", script,
                 TARGETS / "versions.py").stdout
    together, idle = re.search(r"\n5 processes, (\S+) at a time, .*: (\S+) threads? in the background", report).groups()
    assert float(together) <= 2 and float(idle) <= 1


def test_one_slow_await_among_many_timers(system_python):
    with system_python.start("faults.py", "changing") as target:
        report = report_of(target, "--tasks", seconds=0.4)
        lone = run(SAMPLER, "-p", target.pid, "-d", 0.2, "--tasks", "--only-thread", "tasks", "-f", "chrometrace")
    assert re.search(r"100% +\S*park .* awaits asyncio's sleep; \d{3}\.\d on average\n +0% +\S*queue_up .* awaits "
                     r"asyncio's (Lock.)?acquire; [01]\.\d on average\n", report)
    assert "they have no timeline" in lone.stderr
