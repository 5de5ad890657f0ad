"""pstack-mixed --merge, on processes that have their ranks from the test."""

import contextlib
import copy
import json
import os
import re
import signal

import pytest

from harness import PSTACK, SOURCE, Target, build, dump, line_of, names, run, wait_for_dump, wait_until

WAITS = f"ranks.py:{line_of('ranks.py', '# waits')}"
STRAYS = f"ranks.py:{line_of('ranks.py', '# strays')}"


@pytest.fixture
def start_rank(system_python):
    with contextlib.ExitStack() as stack:
        def start(rank, *arguments, world_size=8):
            target = stack.enter_context(system_python.start(
                "ranks.py", *arguments, env={"RANK": str(rank), "WORLD_SIZE": str(world_size)}, wrapper=["setsid"]))
            stack.callback(os.killpg, target.pid, signal.SIGKILL)
            return target
        yield start


def summary(text):
    """The lines above the stacks, without directories."""
    return re.sub(r"[^\s(]*/(?=ranks\.py)", "", text.split("\n\n")[0]).split("\n")


def merge(dumps, *options):
    lines = "".join(json.dumps(one) + "\n" for one in dumps)
    return run(PSTACK, "--from", "-", "--merge", *options, input=lines).stdout


def groups(dumps, *options):
    return [json.loads(line) for line in merge(dumps, "--json", *options).splitlines()]


def ranks(dumps, *options):
    return [[process["rank"] for process in group["processes"]]
            for group in groups(dumps, *options) if "processes" in group]


def as_ranks(dumps, first=0):
    """Dumps of one process, as if each were of a rank of its own."""
    return [{**one, "pid": 1000 + rank, "rank": rank, "world_size": 1000} for rank, one in enumerate(dumps, first)]


def test_rank_that_waits_for_its_worker_comes_first_and_missing_ranks_are_listed(start_rank, tmp_path):
    os.mkfifo(shard := tmp_path / "shard-7")
    waiting = [start_rank(rank, "barrier").wait_until_blocked() for rank in (0, 1, 2, 5)]
    odd = start_rank(3, "load", shard).wait_until_blocked()
    arguments = "--subprocesses", *(target.pid for target in [*waiting, odd])

    def dump_when_workers_wait():
        dumps = [json.loads(line) for line in run(PSTACK, "--json", *arguments).stdout.splitlines()]
        waits = [(one["threads"][0].get("waits_for") or {}).get("kind") for one in dumps[5:]]
        return sorted(map(str, waits)) == ["io", "lock", "open"] and dumps
    dumps = wait_until(dump_when_workers_wait, "a worker opens the shard")
    (worker,) = [one["pid"] for one in dumps if one["threads"][0]["waits_for"]["kind"] == "open"]
    host = os.uname().nodename

    without_peers = json.loads(re.sub(r', "peer_pid": \d+', "", json.dumps(dumps)))
    for text in run(PSTACK, "--merge", *arguments).stdout, merge(dumps), merge(without_peers):
        missing, rarest, cause, others, their_wait = summary(text)
        assert missing == "3 of 8 ranks (4, 6-7)   did not answer"
        assert rarest.startswith(f"1 of 8 ranks (3, on {host})   {STRAYS}  load (")
        assert cause == (f"    waits for its worker {worker} (inferred), which waits to open {shard}, "
                         f"at ranks.py:{line_of('ranks.py', '# opens')}  io.open")
        assert others.startswith(f"4 of 8 ranks (0-2, 5, on {host})   {WAITS}  barrier (")
        assert their_wait.startswith("    the first waits for fd 0, pipe:")
        assert re.findall(r"^Rank (\d), process (\d+)", text, re.M) == [
            ("3", str(odd.pid)), ("3", str(worker)), ("0", str(waiting[0].pid))]
    missing, rarest, others = groups(dumps)
    assert missing == {"missing_ranks": [[4, 4], [6, 7]], "world_size": 8}
    assert rarest["processes"] == [{"pid": odd.pid, "host": host, "rank": 3}]
    assert (others["function"], others["line"]) == ("train", line_of("ranks.py", "# waits"))


def test_values_and_movement(start_rank):
    targets = [start_rank(rank, "barrier", world_size=4).wait_until_blocked() for rank in range(4)]
    before = [dump(target, "--locals=step") for target in targets]
    targets[1].ask("barrier")
    targets[1].wait_until_blocked()
    targets[2].ask("spin_elsewhere")
    targets[2].wait_until_spinning()
    after = [dump(target, "--locals=step") for target in targets[:3]]

    lines = [re.sub(r"in [\d.]+ s", "in T", line) for line in summary(merge(after + before, "--locals=step"))]
    assert lines[0].startswith("1 of 4 ranks (2, ") and lines[4].startswith("3 of 4 ranks (0-1, 3, ")
    assert lines[1:4] == ["    is running", "    train: step = 41", "    moved in T; train: step was 40"]
    assert lines[6:] == ["    train: step = 41 in rank 1; 40 in ranks 0, 3", "    rank 0: not moved, and not run, in T",
                         "    rank 1: moved in T; train: step was 40", "    rank 3: only one dump"]
    assert re.search(r"\n    moved in [\d.]+ s, from \S+ ", merge(before + after))
    assert [process.get("moved") for group in groups(before + after) for process in group["processes"]] == [
        True, False, False, None]
    assert "moved" not in merge(before + before)
    assert re.search(r"\n    not moved, and not run, in .*\n\nRank 0, ", merge([before[0], after[0]]))
    assert "\nFrom an earlier dump:\nRank 2, " in merge([before[2], before[0], after[2]])
    targets[2].wait_until_spinning()
    assert re.search(r"\n    not moved in [\d.]+ s, but busy there with \d+% of a CPU\n",
                     merge([after[2], dump(targets[2])]))


@pytest.mark.parametrize("scene", ["spin", "spin_natively"])
def test_spin_loop_is_one_group_and_another_loop_is_not_in_it(start_rank, scene):
    spinner = start_rank(0, scene, build("libspin_wait.so", "spin_wait.c", "-g", "-shared", "-fPIC"))
    spinner.wait_until_spinning()
    dumps = []

    def has_variety():
        dumps.append(dump(spinner))
        return len(dumps) >= 12 and len({tuple(names(one["threads"][0])) for one in dumps}) >= 3
    wait_until(has_variety, "the loop was caught at three places")
    spinner.stop()
    stopped = dump(spinner)
    elsewhere = dump(start_rank(0, "spin_elsewhere").wait_until_spinning())
    count = len(dumps)
    assert ranks(as_ranks([*dumps, elsewhere, stopped])) == [[count + 1], [count], list(range(count))]


def test_deadlock_in_another_thread_sets_a_rank_apart(start_rank):
    waiting = dump(start_rank(0, "barrier").wait_until_blocked())
    target = start_rank(1, "deadlock_in_thread")
    target.ask()
    target.wait_until_blocked()
    stuck = wait_for_dump(target, lambda one: one["probable_deadlocks"])
    text = merge([*as_ranks([waiting] * 3, first=2), {**stuck, "world_size": 1000}, {**stuck, "world_size": 1000}])
    _, rarest, wait, main, others, *_ = summary(text)
    assert rarest.startswith("1 of 1000 ranks (1, ") and rarest.endswith(', in thread "saver"')
    assert f"ranks.py:{line_of('ranks.py', '# locks again')}" in rarest
    assert "Lock" in wait and main.startswith("    the main thread is at ranks.py:")
    assert others.startswith("3 of 1000 ranks (2-4, ") and WAITS.split(":")[0] in others
    assert text.count("\nProbable deadlock: ") == 1
    freed = {**stuck, "threads": waiting["threads"], "probable_deadlocks": [], "time": "2999-01-01T00:00:00.000Z"}
    assert "Probable deadlock" not in merge([stuck, freed])
    assert "\nProbable deadlock: " in merge([stuck, {**freed, "time": waiting["time"]}])


def test_program_without_python_is_told_apart_below_main():
    program = build("native_rank", "native_rank.c", "-g", "-O0")
    with Target(program, "spin") as spinner, Target(program, "nap") as napper, Target(program, "rest") as rester:
        spinning = [dump(spinner.wait_until_spinning()) for _ in range(3)]
        dumps = as_ranks([*spinning, dump(napper.wait_until_blocked()), *[dump(rester.wait_until_blocked())] * 2])
    assert ranks(dumps) == [[3], [4, 5], [0, 1, 2]]
    _, napping, _, running, state = summary(merge(dumps))
    assert napping.endswith(f"native_rank.c:{line_of('native_rank.c', '// calls')}  nap > sleep")
    assert running.endswith("  spin") and state == "    is running"


def scene(state, *frames, **members):
    """A dump of one thread, whose frames are lines of `train` and names of native functions, outermost first."""
    frames = [{"kind": "python", "function": "train", "file": "/app/train.py", "line": frame}
              if isinstance(frame, int) else {"kind": "native", "function": frame} for frame in reversed(frames)]
    return {"schema": 1, "runtimes": [{"name": "cpython", "version": "3.11.2"}],
            "threads": [{"tid": 1, "state": state, "frames": frames, **members}]}


def test_thread_that_wakes_from_a_timed_wait_is_not_odd():
    wait = {"kind": "lock", "timeout": True}
    waiting = scene("blocked", 10, "acquire", "sem_wait", waits_for=wait)
    waking = [scene("blocked", 10, "acquire", "sem_wait"), scene("blocked", 10, "acquire", "take_gil", gil="waiting")]
    assert ranks(as_ranks([waiting, waiting, *waking, scene("running", 9)])) == [[4], [0, 1, 2, 3]]
    del wait["timeout"]
    _, odd, *_ = summary(merge(as_ranks([waiting, waiting, waking[1]])))
    assert odd == "1 of 1000 ranks (2)   /app/train.py:10  acquire"


def test_python_only_does_not_take_neighbouring_collectives_for_a_loop():
    dumps = as_ranks([scene("running", 11, "MPI_Allreduce")] * 2 + [scene("running", 10, "MPI_Barrier")])
    assert ranks(dumps) == ranks(dumps, "--python-only") == [[2], [0, 1]]


def test_likeliest_fault_comes_first_among_groups_of_one_size():
    usual = scene("running", 10)
    usual["threads"].append({**scene("blocked", 90)["threads"][0], "tid": 2})
    in_long_loop, blocked, stopped = ({**one, "threads": one["threads"] + usual["threads"][1:]} for one in (
        scene("running", 20), scene("blocked", 30), scene("stopped", 10)))
    dumps = as_ranks([usual, usual, scene("running", 10), in_long_loop, blocked, stopped])
    assert ranks(dumps) == [[5], [4], [3], [2], [0, 1]]
    assert merge(dumps).count("may be another part of one loop") == 1
    assert ranks(as_ranks([usual, stopped])) == [[1], [0]]


def test_launchers_lose_their_rank_and_hosts_differ_in_their_directories(start_rank):
    one = dump(start_rank(0, "barrier", world_size=2).wait_until_blocked())
    moved = json.loads(json.dumps(one).replace("/targets/", "/elsewhere/"))
    shell = copy.deepcopy(one)
    shell["threads"][0]["frames"] = [{"kind": "native", "function": "wait4"}]
    dumps = [{**shell, "host": "a", "pid": 7, "runtimes": []}, {**one, "host": "a", "pid": 8, "ppid": 7},
             {**moved, "host": "b\x1b", "pid": 8, "ppid": 8, "rank": 1}]
    text = merge(dumps)
    assert text.startswith("2 of 2 ranks (0-1, on a and b\\x1b)   ")
    assert "\n\n1 of 1 process without a rank (7 on a)   wait4\n" in text
    assert "\n1 more process has one of these ranks" in merge([*dumps, {**one, "host": "c"}])


def test_dumps_of_the_first_release():
    text = run(PSTACK, "--merge", "--from", SOURCE / "tests/released/0.1.0-hangs/dumps.json").stdout
    assert re.findall(r"^1 of 6 processes \((\d+)\)", text, re.M) == ["6762", "6791", "6897", "6823", "6861", "6843"]
    assert text.count("\nDeadlock: ") == 2


def test_shell_does_not_merge():
    result = run(PSTACK, "-i", "--merge", "--from", "-", check=False)
    assert result.returncode == 2 and "--interactive and --merge exclude each other" in result.stderr
