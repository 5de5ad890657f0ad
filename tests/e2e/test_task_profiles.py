"""poorman-sample --tasks: wall time by await chain, and by greenlet."""

import collections
import contextlib
import json
import os
import signal
import socket

import pytest

import matrix
from harness import (SAMPLER, TARGETS, finish, functions, parse_folded, run, sample, start_sampler, wait_for_ticks,
                     wait_until)
from terminal import Terminal

TASKS_ALONE = "--tasks", "--python-only", "--only-thread", "tasks"


def chain(stack, files=("awaits.py", "<string>", "churn.py", "slow_servers.py")):
    """The targets' own functions and the markers, from the outermost."""
    return tuple(frame.split(" (")[0].split(".")[-1] for frame in stack
                 if " (" not in frame or any(file in frame for file in files))


def chains(stacks):
    counts = collections.Counter()
    for stack, count in stacks.items():
        counts[chain(stack)] += count
    return counts


def sampled_ticks(stats):
    return stats["ticks"] - stats["ticks_missed"]


@pytest.mark.since(3, 8)
@pytest.mark.slow
def test_each_wait_counts_once_for_each_tick(python):
    with python.start("awaits.py", "c") as target:
        target.ask()
        stacks, stats = sample(target, "--tasks", "--python-only", "--threads", seconds=0.3, rate=100)
    found = chains({stack[1:]: count for stack, count in stacks.items() if stack[0] == "tasks"})
    assert set(found.values()) == {sampled_ticks(stats)}
    assert set(found) - {("hen", "egg"), ("egg", "hen")} == {
        ("main",), ("gathers", "of_gather"), ("gathers", "direct", "of_direct"), ("waits", "first_of_wait"),
        ("waits", "second_of_wait"), ("waits_for", "of_wait_for"), ("shields", "of_shield"),
        ("takes_as_completed", "of_as_completed"), ("shares", "shared"), ("shares_too", "shared"),
        ("gathers_but_sleeps",), ("of_unawaited_gather",), ("has_given_up",), ("of_expired_wait",),
        ("has_lookalike",), ("of_lookalike",), ("awaits_spinner", "<the awaited task is running>"),
        ("not_started", "<waiting for the event loop>"), ("has_circle", "of_circle"),
        *[("ends_group", "of_group"), ("stays_in_group",), ("of_open_group",)] * (python.version >= (3, 11))}
    assert len([names for names in found if "hen" in names]) == 1
    assert stats["samples"] == sum(stacks.values()) and stats["task_samples"] == sum(found.values())
    assert [stack for stack in stacks if "MainThread" in stack[0] and "spins" in functions(stack)]


def test_a_long_chain_of_tasks_is_cut(system_python, tmp_path):
    script = tmp_path / "long.py"
    script.write_text("""import asyncio
async def link(count):
    if not count:
        asyncio.get_running_loop().call_soon(lambda: print(flush=True))
    await (asyncio.create_task(link(count - 1)) if count else asyncio.sleep(3600))
asyncio.run(link(1000))""")
    with system_python.start(script) as target:
        (stack,) = parse_folded(run(SAMPLER, "--tasks", "--only-thread", "tasks", "-p", target.pid, "-d", 0.3, "-f",
                                    "folded").stdout)
    assert functions(stack) == ["<gap: the chain of tasks that await each other is too long>", *["link"] * 128, "sleep"]


def record_churn(python, loop, workers, looks):
    """The chains of at least so many looks, the ticks, and the share of side a by the target's own account."""
    found, totals = collections.Counter(), collections.Counter()
    with python.start("churn.py", loop, workers) as target:
        def record_more():
            stacks, stats = sample(target, *TASKS_ALONE, rate=500)
            found.update(chains(stacks))
            totals.update(ticks=sampled_ticks(stats), looks=stats["task_looks"])
            return totals["looks"] >= looks
        wait_until(record_more, f"there are {looks} looks")
        spent = json.loads(target.ask())
    return found, totals["ticks"], spent["a"] / (spent["a"] + spent["b"])


def is_possible(names, chains):
    """A chain may lack its outer tasks while one of those runs, and its inner ones once those have ended."""
    text = " ".join(name for name in names if not name.startswith("<") or name.startswith("<gap"))
    return any(f" {text} " in f" {each.replace('_x', '_' + side)} " for each in chains for side in "ab")


def side_of(names):
    return next((name[-1] for name in names if name.endswith(("_a", "_b"))), None)


def check_churn(python, loop, possible):
    workers = 50
    found, ticks, true_share = record_churn(python, loop, workers, looks=30)
    assert not [names for names in found if not is_possible(names, possible)]
    sides = collections.Counter()
    for names, count in found.items():
        sides[side_of(names)] += count * (names[:1] == ("worker",))
    assert sides["a"] / (sides["a"] + sides["b"]) == pytest.approx(true_share, abs=0.12)
    assert 0.8 * workers < sum(sides.values()) / ticks < 1.1 * workers
    return found


ASYNCIO_CHAINS = "main", "worker parent_x between child_x leaf_x", "worker child_x leaf_x"


@pytest.mark.pythons("conda-3.8", "conda-3.12", "conda-3.14t", "conda-3.15")
@pytest.mark.ways("ptrace")
@pytest.mark.slow
def test_no_false_chain_and_true_shares_under_churn(python):
    found = check_churn(python, "asyncio", ASYNCIO_CHAINS)
    assert [names for names in found if names[:5] == ("worker", "parent_b", "between", "child_b", "leaf_b")]


@pytest.mark.needs("uvloop")
@pytest.mark.ways("kernel")
def test_churn_under_uvloop(system_python):
    check_churn(system_python, "uvloop", ASYNCIO_CHAINS)


@pytest.mark.pythons("gevent-3.8", "gevent-3.10", "gevent-3.12", "gevent-3.14")
@pytest.mark.ways("ptrace")
@pytest.mark.slow
def test_churn_of_greenlets(python):
    found = check_churn(python, "gevent", ["with_gevent", "worker parent_x", "child_x leaf_x"])
    waits = [sum(count for names, count in found.items() if name in names) for name in ("leaf_a", "parent_a")]
    assert waits[0] > waits[1] / 2  # each of these greenlets lives for milliseconds


@pytest.mark.parametrize("server, allocator", [("asyncio", ""), ("uvloop", ""), ("gevent", ""), ("gevent", "malloc")])
@pytest.mark.needs("aiohttp", "uvloop", "a system greenlet of 1.0")
@pytest.mark.ways("ptrace")
@pytest.mark.slowest
def test_requests_that_come_during_the_recording(system_python, tmp_path, server, allocator):
    count = 200
    target = system_python.start("slow_servers.py", server, env={"PYTHONMALLOC": allocator})
    with target, contextlib.ExitStack() as clients:
        with start_sampler(target, *TASKS_ALONE, "-r", 500, "--rotate", 1, "-o", tmp_path / "%s.folded") as sampler:
            wait_for_ticks(sampler, 10)
            for _ in range(count):
                client = clients.enter_context(socket.create_connection(("127.0.0.1", int(target.greeting))))
                client.sendall(b"GET /slow HTTP/1.1\r\nHost: test\r\n\r\n")
                assert target.read_line() == "waiting"

            def has_them_all():
                """In one interval, each request counts as much as the one task that waits for the server's end."""
                for path in tmp_path.glob("*.folded"):
                    stacks = parse_folded(path.read_text())
                    slow = sum(times for stack, times in stacks.items() if chain(stack) == ("slow", "fetch_price"))
                    rest = [times for stack, times in stacks.items() if "slow" not in chain(stack)]
                    assert not [stack for stack in stacks if "hub.py" in stack[0]]
                    if rest and slow == count * min(rest):
                        return True
            wait_until(has_them_all, "an interval has all the requests")
            sampler.send_signal(signal.SIGINT)
            finish(sampler)


@pytest.mark.needs("pprof")
def test_a_commands_subprocesses_in_every_output(system_python, tmp_path):
    child = ("import asyncio\nasync def inner(): await asyncio.sleep(1)\n"
             "async def outer(): await asyncio.gather(inner())\nasyncio.run(outer())")
    outputs = [f"-o{tmp_path}/p.{ending}" for ending in ("folded", "html", "pprof", "txt", "json", "trace")]
    run(SAMPLER, "--tasks", "-r", 500, "--subprocesses", "--python-only", *outputs, "--", "sh", "-c",
        '"$0" -c "$1" & "$0" -c "$1"; wait', system_python.path, child)
    stacks = parse_folded((tmp_path / "p.folded").read_text())
    assert len({stack[0] for stack in stacks if functions(stack)[1:] == ["outer", "inner", "sleep"]}) == 2
    assert "tasks seen" in (tmp_path / "p.txt").read_text() and '"inner"' in (tmp_path / "p.html").read_text()
    assert parse_folded(run(SAMPLER, "--from", tmp_path / "p.pprof", "-f", "folded").stdout) == stacks
    timelines = json.loads((tmp_path / "p.json").read_text())["profiles"]
    assert timelines and not [each for each in timelines if each["name"].endswith("tasks")]
    traces = run(matrix.GO, "tool", "pprof", "-traces", "-tagfocus=thread=^tasks$", tmp_path / "p.pprof",
                 env={**os.environ, **matrix.GO_ENVIRONMENT}).stdout
    assert "inner" in traces and "_run_once" not in traces


def test_in_the_live_view(system_python):
    with system_python.start("awaits.py", "c") as target:
        with Terminal(SAMPLER, "-p", target.pid, "--tasks", "--top") as terminal:
            terminal.wait_for("gathers")


@pytest.mark.parametrize("name, notice", [("conda-3.7", "asyncio's tasks can be read only from CPython 3.8 on"),
                                          ("pypy-system", "tasks cannot be read from PyPy")])
def test_where_tasks_cannot_be_read(load_python, name, notice):
    result = run(SAMPLER, "--tasks", "-f", "folded", "--", load_python(name).path, "-c",
                 "import asyncio; asyncio.get_event_loop().run_until_complete(asyncio.sleep(0.3))")
    assert notice in result.stderr and "so the profile has only threads" in result.stderr
    assert "run_until_complete" in result.stdout


@pytest.mark.parametrize("options, message", [
    (["--mode", "cpu", "--", "true"], "--tasks measures wall time, and so excludes --mode cpu"),
    (["--from", TARGETS / "awaits.py"], "--tasks goes with a recording, and not with --from")])
def test_bad_usage(options, message):
    result = run(SAMPLER, "--tasks", *options, check=False)
    assert result.returncode == 2 and message in result.stderr
