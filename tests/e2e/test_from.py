"""pstack-mixed --from: a saved dump shows what the live one did, and a bad file gets a message."""

import copy
import json
import lzma
import re

import pytest

import harness
from harness import PSTACK, SOURCE, Target, build, dump, dumping_core_in, run, start_hang, wait_for_core, wait_for_dump
from terminal import Terminal

RELEASED = SOURCE / "tests/released/0.1.0"
EVERYTHING = ["--locals", "--tasks", "--source"]
FRAME = {"kind": "python", "function": "work", "file": "/app/a.py", "line": 3}
SMALL = {"schema": 1, "pid": 70, "command": ["python", "a.py"], "runtimes": [],
         "threads": [{"tid": 70, "state": "blocked", "complete": True, "frames": [FRAME]}],
         "deadlocks": [], "probable_deadlocks": []}


def show(saved, *options, **more):
    """`saved` is a text, or a list of dumps."""
    text = saved if isinstance(saved, str) else "".join(json.dumps(process) + "\n" for process in saved)
    return run(PSTACK, *options, "--from", "-", input=text, **more)


def small(**keys):
    return {**copy.deepcopy(SMALL), **keys}


def thread(tid=70, **keys):
    return {**SMALL["threads"][0], "tid": tid, **keys}


def timeless(text):
    """A saved dump's heading also says where and when it was taken, and a waiting thread's idle time grows."""
    return re.sub(r"(?m)^(.*Process .*)  on \S+, at [\d: -]+ UTC", r"\1", harness.timeless(text))


def check_same(target, *choices, saved_with=()):
    """`target` is the arguments that name a process which holds still. Gives the live texts."""
    saved = run(PSTACK, "--json", *EVERYTHING, *saved_with, *target).stdout
    again = show(saved, "--json")
    assert (again.stdout, again.stderr) == (saved, "")
    texts = [run(PSTACK, *options, *saved_with, *target).stdout for options in choices]
    for options, live in zip(choices, texts):
        assert timeless(show(saved, *options).stdout) == timeless(live), options
    return texts


def test_deadlocks_and_every_option(system_python):
    with start_hang(system_python, "python_locks") as target:
        plain, *others = check_same([target.wait_until_blocked().pid], [], ["--locals"], ["--source"], ["--tasks"],
                                    ["--raw-names"], ["--python-only"], ["--full-paths"], ["--color"],
                                    ["--hide", "^Thread|libc"])
        alone = show([dump(target)], "--thread", target.facts.left).stdout
    assert "Deadlock: 2 threads" in plain and len({plain, *others}) == 1 + len(others)
    assert re.findall(r"(?m)^Thread (\d+)", alone) == [str(target.facts.left)] and "Deadlock" not in alone
    assert f"held by thread {target.facts.right}" in alone


def test_descriptors(system_python, tmp_path):
    with start_hang(system_python, "descriptors", tmp_path) as target:
        (text,) = check_same([target.wait_until_blocked().pid], [])
    assert "listening on" in text and "\n    fd " in text


# In Debian's 3.13, a function's first call of os.read goes through other folded frames than its later ones.
@pytest.mark.pythons("system", "debian-13")
def test_groups_of_threads_and_short_paths(python, tmp_path):
    (tmp_path / "groups.py").write_text(
        "import os, threading\n"
        "def read(fd): os.read(fd, 1)\n"
        "def read_shared(fd): os.read(fd, 1)\n"
        "shared = os.pipe()[0]\n"
        "for _ in range(3):\n"
        "    threading.Thread(target=read, args=[os.pipe()[0]]).start()\n"
        "    threading.Thread(target=read_shared, args=[shared]).start()\n"
        "print(flush=True)\n"
        "read(0)\n")
    with Target(python.path, tmp_path / "groups.py", cwd=tmp_path) as target:
        grouped, apart, _ = check_same([target.wait_until_blocked().pid], [], ["--no-group"], ["--locals"])
    assert grouped.count("\n3 threads") == 2 and grouped.count("; the first waits") == 1 and " groups.py:2" in grouped
    assert apart.count("\nThread ") == 7


def test_recursion(system_python):
    with system_python.start("deep.py", 30, "read", "main") as target:
        folded, with_values = check_same([target.wait_until_blocked().pid], [], ["--locals"])
    assert "frames above" in folded and "frames above" not in with_values and "depth = 17" in with_values


def test_inlined_frames_gaps_and_all_frames(system_python):
    with Target(build("stacks", "stacks.c", "-g", "-pthread"), "plain", "read") as target:
        assert "(inlined)" in check_same([target.wait_until_blocked().pid], ["--source"])[0]
    library = build("libassembly.so", "assembly.c", "-shared", "-fPIC")
    with system_python.start("under_assembly.py", library, 2, "poll") as target:
        assert "\n  gap " in check_same([target.wait_until_blocked().pid], [], saved_with=["--all-frames"])[0]


def test_tasks_and_their_links(system_python):
    with system_python.start("awaits.py", "c") as target:
        text, _ = check_same([target.wait_until_blocked().pid], ["--tasks"], ["--tasks", "--locals"])
        target.process.stdin.write(b"\n")
        busy = wait_for_dump(target, lambda process: '"running": true' in json.dumps(process), "--tasks")
    assert ", through gather" in text and "awaited by " in text
    assert json.loads(show([busy], "--json").stdout) == busy
    assert 'awaiting task "spins", running' in show([busy], "--tasks").stdout
    with system_python.start("servers.py", "asyncio", 5) as target:
        assert "\n5 tasks" in check_same([target.wait_until_blocked().pid], ["--tasks"])[0]


@pytest.mark.pythons("pypy-3.9")
def test_title_of_a_runtime(python):
    with Target(python.path, "-c", "import os; print(flush=True); os.read(0, 1)") as target:
        assert "(PyPy3.9 " in check_same([target.wait_until_blocked().pid], [])[0]


@pytest.mark.kernel_cores
@pytest.mark.needs("prlimit")
def test_core(system_python, tmp_path):
    with system_python.start("crash.py", 0, wrapper=dumping_core_in(tmp_path)) as target:
        target.process.stdin.write(b"\n")
        core = wait_for_core(target, tmp_path)
    assert "got SIGSEGV at address 0x1234" in check_same(["--core", core], EVERYTHING)[0]
    refusal = run(PSTACK, "--from", core, check=False)
    assert refusal.returncode == 1 and "such as a core, which --core reads" in refusal.stderr


def test_every_key_comes_back():
    wait = {"kind": "lock", "tid": 71, "pid": 3, "address": "0x10", "process": 9, "object": "Event", "variable": "done",
            "path": "/lock", "text": "waits for an Event", "inferred": True, "owner_gone": True, "timeout": True}
    frame = {"kind": "native", "module": "a.so", "build_id": "c0de", "function_offset": "0x40", "guessed": True}
    process = small(ppid=1, host="node17", time="2025-03-01T12:00:00.007Z", start_ticks=2 ** 60 + 1, rank=0,
                    world_size=8, directory="/app", abort_message="free(): invalid pointer", held_us=0, collecting=True,
                    threads=[thread(waits_for=wait, cpu_us=5, switches=6, idle_us=7, frozen=True, signal="SIG40",
                                    uninterruptible=True, gil="waiting", frames=[frame])],
                    probable_deadlocks=[[{"pid": 70, "tid": 70}]])
    result = show([process], "--json")
    assert json.loads(result.stdout) == process and not result.stderr
    text = show([process]).stdout
    assert re.search(r"Probable deadlock: .*\n  thread 70 waits for an Event\n", text) and " a.so+0x40 " in text


def test_a_cycle_across_processes_is_shown_once_in_its_members_words():
    cycle = [{"pid": 70, "tid": 70}, {"pid": 80, "tid": 80}]

    def member(pid, host):
        return small(pid=pid, host=host, probable_deadlocks=[cycle],
                     threads=[thread(pid, waits_for={"kind": "io", "text": f"waits as {pid} on {host}"})])
    processes = [member(80, "a"), member(70, "b"), member(70, "a")]
    text = show(processes).stdout
    heading = "Probable deadlock: 2 threads wait for each other\n  thread 70 of process 70 waits as 70"
    assert text.startswith(f"On a:\n{heading} on a\n  thread 80 of process 80 waits as 80 on a\n\n"
                           f"On b:\n{heading} on b\n  thread 80 of process 80 waits too; its own dump says for what\n\n"
                           "Process 80: ") and text.count("Probable") == 2
    assert show(processes[::2]).stdout.startswith(heading)
    assert [*map(json.loads, show(processes, "--json").stdout.splitlines())] == processes


def test_dumps_are_chosen_as_processes_are():
    processes = [SMALL, small(pid=80, command=["sh", "b.py"]), small(pid=90, runtimes=[{"name": "x", "version": "1"}])]

    def chosen(*options):
        return re.findall(r"(?m)^Process (\d+)", show(processes, *options).stdout)
    assert chosen("--match", "n a.py") == ["70", "90"] and chosen("--all-python") == ["90"]
    refusal = show(processes, "--all-python", "--match", "^sh", check=False)
    assert refusal.returncode == 1 and "no dump is of a Python process whose command line matches" in refusal.stderr


def test_json_leaves_out_only_what_the_options_say():
    frames = [{"kind": "native", "function": "_Z1f", "readable": {"function": "f"}, "pc": "0x1", "folded": True},
              {**FRAME, "line": 4, "source": "go()", "locals": {"b": "2", "a": "1"}, "arguments": ["a"]}]
    process = small(threads=[thread(frames=frames), thread(71)])

    def frames_with(*options):
        return [item["frames"] for item in json.loads(show([process], "--json", *options).stdout)["threads"]]
    assert frames_with() == [frames, [FRAME]] and list(frames_with()[0][1]["locals"]) == ["a", "b"]
    assert frames_with("--python-only") == frames_with("--hide", "^f$") == [frames[1:], [FRAME]]
    assert frames_with("--raw-names")[0][0] == {"kind": "native", "function": "_Z1f", "pc": "0x1"}
    assert frames_with("--thread", 71) == [[FRAME]]
    assert not re.search(r"go\(\)|a = 1", show([process]).stdout)
    assert show([process, SMALL], "--thread", 71).stdout.count("Process ") == 1
    refusal = show([process], "--thread", 72, check=False)
    assert (refusal.returncode, refusal.stdout, refusal.stderr) == (1, "", "pstack-mixed: no dump has a thread 72\n")


def test_what_was_not_saved_gets_a_notice_and_no_file_is_read():
    process = small(threads=[thread(frames=[{**FRAME, "file": __file__, "line": 1}])])
    result = show([process, process], *EVERYTHING)
    assert result.stdout == show([process, process]).stdout
    assert re.findall("no dump has (.*):", result.stderr) == ["variables", "source lines"]
    assert "2 of 2 dumps were saved without --tasks" in result.stderr
    # Saved alike, but only one process has such a variable, and source that could be read.
    richer = small(pid=71, threads=[thread(frames=[{**FRAME, "locals": {"step": "7"}, "source": "pass"}])])
    assert show([process, richer], "--locals=step", "--source").stderr == ""


def test_times_and_numbers_as_other_programs_write_them():
    times = ["2026-03-14T09:26:53.5Z", "2026-03-14T09:26:53.500000+00:00", "2026-03-14 14:56:53.5+05:30",
             "2026-03-13T23:26:53.5-1000"]
    result = show([small(time=time, rank=3.0) for time in times], "--json")
    assert result.stdout.count('"time": "2026-03-14T09:26:53.500Z", "rank": 3,') == len(times)


def test_unknown_keys_and_waits_are_tolerated():
    waits = {"kind": "dma", "text": "waits for a device", "bus": [{}]}, {"kind": "dma"}
    process = small(threads=[thread(70 + number, waits_for=wait) for number, wait in enumerate(waits)], ppid=None)
    result = show([{"schema": "public", "level": "info"}, process])
    assert "waits for a device" in result.stdout and 'a wait of the kind "dma"' in result.stdout and not result.stderr
    result = show([process, process], "--json")
    assert result.stdout.count('"kind": "dma"') == 4 and result.stderr.count("\n") == 1
    assert result.stderr.endswith("are left out; the first is threads[0].waits_for.bus\n")


def test_strings_stay_text(tmp_path):
    odd = 'a\x1b[2J\n"\0z'
    link = {"kind": odd, "name": odd, "address": "0x1", "through": odd}
    frames = [{"kind": "gap", "reason": odd}, {"kind": "native", "module": odd}, {"kind": "python"},
              {**FRAME, "function": odd, "file": odd, "source": odd, "locals": {odd: odd}, "arguments": [odd]}]
    process = small(command=[odd], host=odd, abort_message=odd, runtimes=[{"name": odd, "version": odd}],
                    threads=[thread(name=odd, syscall=odd, frames=frames, waits_for={"kind": odd})],
                    tasks=[{"kind": odd, "name": odd, "address": "0x1", "awaits": [link], "frames": frames}])
    saved = tmp_path / "odd.json"
    saved.write_text(json.dumps(process))
    text = run(PSTACK, *EVERYTHING, "--from", saved).stdout
    shell = run(PSTACK, "-i", "--from", saved, input="processes\nthreads\nbt\nframe 3\nlist\nlocals\ntasks\n").stdout
    escaped = 'a\\x1b[2J\\x0a"\ufffdz'
    assert f"blocked in {escaped}" in text and f"through {escaped}" in text and f"{escaped} = {escaped}" in shell
    assert not re.search("[\x1b\0]", text + shell)
    again = json.loads(run(PSTACK, "--json", "--from", saved).stdout)
    assert again["tasks"][0]["kind"] == again["threads"][0]["waits_for"]["kind"] == odd.replace("\0", "\ufffd")


def test_a_bad_dump_is_named_and_the_others_are_shown(tmp_path):
    def with_frame(**keys):
        return small(threads=[thread(frames=[FRAME, {**FRAME, **keys}])])
    lost = {"kind": "asyncio", "address": "0x2", "through": "await"}
    complaints = {
        "schema is 2, and this release reads only schema 1": {"schema": 2, "pid": 70, "threads": "changed"},
        "pid is not a number": small(pid="70"),
        "rank is not a whole number from 0": small(rank=-1),
        "start_ticks is not a whole number from 0": small(start_ticks=2 ** 64 - 1),
        "ppid is not a whole number from 0": small(ppid=1.5),
        'it has no "pid"': small(pid=None),
        "time is not a time": small(time="noon"),
        "time is not a time with a zone": small(time="2026-03-14T09:26:53"),
        "time is not a time with a zone,": small(time="2026-03-14T09:26:53+05:30x"),
        'it has no "schema"': small(schema=None),
        'it has no "sch': {key: value for key, value in SMALL.items() if key != "schema"},
        "command[1] is not a string": small(command=["a", None]),
        "threads is empty": small(threads=[]),
        "threads[0] is not an object": small(threads=[3]),
        'threads[1] has no "tid"': small(threads=[thread(), thread(None)]),
        'threads[0].state cannot be "dozing"': small(threads=[thread(state="dozing")]),
        "threads[0].signal is not a signal": small(threads=[thread(signal="x")]),
        "threads[0].frames[1].line is not a whole number": with_frame(line=2 ** 40),
        "threads[0].frames[1].pc is not an address": with_frame(pc="0x"),
        "threads[0].frames[1].inlined is not true or false": with_frame(inlined=1),
        "threads[0].frames[1].locals.a is not a string": with_frame(locals={"a": 1}),
        "threads[0].frames[1].arguments[0] is not among": with_frame(locals={}, arguments=["a"]),
        "threads[0].frames[1].arguments has more than 1024": with_frame(locals={}, arguments=["a"] * 1025),
        'threads[0].frames[1] has no "reason"': with_frame(kind="gap"),
        "deadlocks[0] is empty": small(deadlocks=[[]]),
        "deadlocks[0][0] is 71, which is no thread": small(deadlocks=[[71]]),
        "deadlocks[0][0] is 70, a thread that waits for nothing": small(deadlocks=[[70]]),
        "probable_deadlocks[0][0].tid is 71, which is no thread": small(probable_deadlocks=[[{"pid": 70, "tid": 71}]]),
        "tasks[0].awaits[0].address is 0x2, which is no task": small(
            tasks=[{"kind": "asyncio", "address": "0x1", "awaits": [lost], "frames": []}]),
        "it is nested more than 64 deep": small(deep=json.loads("[" * 100 + "]" * 100)),
        "it could take more than 2 GiB of memory": small(wide=[{}] * 1_700_000),
    }
    saved = tmp_path / "bad.json"
    saved.write_text("".join(json.dumps(process) + "\n" for process in [SMALL, *complaints.values(), SMALL]))
    result = run(PSTACK, "--from", saved, check=False)
    assert result.returncode == 1 and result.stdout == show([SMALL, SMALL]).stdout
    lines = result.stderr.splitlines()
    assert len(lines) == len(complaints)
    for number, (line, complaint) in enumerate(zip(lines, complaints), 2):
        assert line.startswith(f"pstack-mixed: {saved}:{number}: cannot read this dump: {complaint}")


def test_files_without_a_dump(tmp_path):
    contents = {"empty": b"", "text": show([SMALL]).stdout.encode(), "log": b"started\n", "packed": lzma.compress(b"x")}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    complaints = {tmp_path / "empty": "it is empty", tmp_path / "text": "in text", tmp_path / "log": "--json",
                  tmp_path / "packed": "compressed", tmp_path / "missing": "No such file", PSTACK: "an ELF file",
                  RELEASED / "profile.pprof": "a profile", RELEASED / "profile.folded": "a profile"}
    result = run(PSTACK, "--from", *complaints, RELEASED / "dump.json", check=False)
    assert result.returncode == 1 and result.stdout.startswith("Process 14916: ")
    lines = result.stderr.splitlines()
    assert len(lines) == len(complaints)
    assert all(str(path) in line and words in line for line, (path, words) in zip(lines, complaints.items())), lines


def test_options_that_need_a_process_are_refused():
    for options in (["--subprocesses"], ["--all-frames"], ["--no-cache"], ["--capture", "ptrace"], ["--kernel-frames"],
                    ["--core", "core"], ["1"]):
        result = show([SMALL], *options, check=False)
        assert (result.returncode, result.stdout) == (2, "") and "--from" in result.stderr
        assert options[0] in result.stderr or "a process id" in result.stderr


def test_shell_is_the_same_as_on_the_process(system_python, tmp_path):
    commands = "threads\nbt\nthread 1\nup 2\nlocals\nbt all\nframe 4\nlocals\np first\npr first\ntasks\n"
    saved = tmp_path / "dump.json"
    with start_hang(system_python, "python_locks") as target:
        saved.write_text(run(PSTACK, "--json", *EVERYTHING, target.wait_until_blocked().pid).stdout)
        live = run(PSTACK, "-i", "--tasks", target.pid, input=commands).stdout
    result = run(PSTACK, "-i", "--tasks", "--from", saved, input=commands)
    assert timeless(result.stdout) == timeless(live) and "no command" not in result.stderr


def test_shell_on_several_dumps(tmp_path):
    frame = {**FRAME, "source": "step()", "locals": {"step": "7"}}
    processes = [small(host="a", rank=2), small(host="b", rank=0, threads=[thread(frames=[frame])]), small(pid=90)]
    saved = tmp_path / "dumps.json"
    saved.write_text("\n".join(map(json.dumps, processes)))
    complaints = {"locals": "no variables", "tasks": "no tasks", "refresh": "cannot be taken anew",
                  "sample 1": "cannot be sampled", "list": "saved with --source", "process 4": "no process 4",
                  "process rank 1": "no rank 1", "process 70": "2 dumps are of process 70", "process rank": "usage",
                  "process x": "not a number"}
    commands = [*complaints, "process rank 0", "processes", "p step", "pr step", "list", "process 90", "proc 1"]
    result = run(PSTACK, "-i", "--from", saved, input="\n".join(commands))
    assert re.search(".*".join(complaints.values()), result.stderr, re.S)
    assert ("  1  70 on a, rank 2, in work: blocked\n> 2  70 on b, rank 0, in work: blocked\n"
            "  3  90 in work: blocked\nstep = 7\nstep = 7\n>   3  step()\n") in result.stdout
    assert re.findall(r"(?m)^Process (\d+)", result.stdout) == ["70", "70", "90", "70"]


def test_shell_takes_commands_from_the_terminal_when_dumps_are_piped():
    pipeline = 'cat "$1" "$1" | "$0" -i --from -'
    with Terminal("sh", "-c", pipeline, PSTACK, RELEASED / "dump.json", columns=200) as terminal:
        terminal.wait_for(r"(?s)first of 2 dumps.*\(mixed\)")
        terminal.type("p max_ev\n")
        terminal.wait_for(r"(?s)max_ev = 1.*\(mixed\)")
        terminal.type("quit\n")
        assert terminal.wait_for_exit() == 0
    refusal = show([SMALL], "-i", check=False, start_new_session=True)
    assert refusal.returncode == 1 and "needs a terminal" in refusal.stderr
