"""Each way in which a JIT can announce its code, through tests/targets/tiny_jit.c."""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import matrix
from harness import (PSTACK, READING, SAMPLER, TARGETS, TOOLS, Target, build, finish, functions, main_thread, names,
                     only, parse_folded, perf_map, run, start_sampler, wait_for_ticks, wait_until, walks)

NAMED = ["gdb", "gdb-relocatable", "gdb-unrelocated", "gdb-no-table", "libunwind", "libunwind-range", "perf-map",
         "jitdump", "jitdump-v8", "jitdump-moved"]
NAMELESS = ["libgcc", "libgcc-searched"]
CAN_WITHDRAW = ["gdb", "libunwind", "libunwind-range", *NAMELESS]
NOBODY = 65534


def tiny_jit(*flags, output="tiny_jit"):
    return build(output, "tiny_jit.c", "-g", TARGETS / "tiny_jit_ways.c", *flags, "-lgcc_s", "-lunwind")


@pytest.fixture
def start(tmp_path):
    def start(way, *arguments, flags=(), wrapper=(), env=None):
        return Target(*wrapper, tiny_jit(*flags), way, *map(str, arguments), cwd=tmp_path, env=env)
    return start


def wait_under(target, command):
    target.ask(command)
    return target.wait_until_blocked()


def from_generated_code(thread):
    """The names from the one generated frame outwards."""
    (index,) = [index for index, frame in enumerate(thread["frames"]) if frame["kind"] == "jit"]
    return names(thread)[index:]


def stack_and_notices(target):
    result = run(PSTACK, "--json", target.pid)
    return from_generated_code(json.loads(result.stdout)["threads"][0]), result.stderr


@pytest.mark.parametrize("way", [*NAMED, *NAMELESS, "gdb-damaged"])
@pytest.mark.parametrize("options", [(), ("--no-cache",)])
def test_announced_code_is_named_and_stepped_through(start, way, options):
    with start(way, 0 if way == "gdb-damaged" else 20) as target:
        thread = main_thread(wait_under(target, "run my function"), *options)
    assert thread["complete"] and not any(frame.get("guessed") for frame in thread["frames"])
    assert from_generated_code(thread) == ["<jit>" if way in NAMELESS else "my function", "call", "main"]
    if way.startswith("jitdump"):
        assert [(frame["file"], frame["line"]) for frame in only(thread, "jit")] == [("tiny.src", 7)]


@pytest.mark.parametrize("way, flags", [("gdb", ("-s",)), ("libunwind", ("-s",)), ("libgcc", ("-lgcc_eh",)),
                                        ("libunwind", ("-no-pie", "-l:libunwind.a", "-llzma"))])
def test_roots_are_found_in_stripped_and_static_builds(start, way, flags):
    with start(way, flags=flags) as target:
        thread = main_thread(wait_under(target, "run found"))
    assert thread["complete"] and from_generated_code(thread)[0] == ("<jit>" if way == "libgcc" else "found")


def stops_in_churn(target, count):
    target.ask("churn")
    return [[name for _, _, name in stack] for stack in walks(target, "random", count)]


def check_churn(stacks, nameless):
    seen = set()
    for stack in stacks:
        assert stack[-1] == "_start" and "main" in stack, stack
        if stack[0] in ("from_small", "from_large"):
            assert stack[1:3] == ["?" if nameless else stack[0][len("from_"):], "call"], stack
            seen.add(stack[0])
    assert len(seen) == 2


@pytest.mark.parametrize("way", NAMED + NAMELESS)
@pytest.mark.slowest
def test_reused_address_gets_the_new_name_and_rule(start, way):
    with start(way, 3) as target:
        check_churn(stops_in_churn(target, 300), way in NAMELESS)


@pytest.mark.parametrize("way", ["gdb", "gdb-no-table", "perf-map"])
def test_announced_code_has_its_caller_at_every_instruction(start, way):
    with start(way) as target:
        target.ask("repeat")
        stacks = [stack for stack in walks(target.wait_until_spinning(), "step", 40) if stack[0][0] == "jit"]
    assert len({stack[0][1] for stack in stacks}) == 7
    assert {tuple(name for _, _, name in stack[:3]) for stack in stacks} == {("repeated", "repeat", "main")}


@pytest.mark.parametrize("way", ["perf-map", "libunwind-range"])
def test_frame_pointer_leads_to_a_caller_that_keeps_none(start, way):
    with start(way, flags=("-fomit-frame-pointer",)) as target:
        thread = main_thread(wait_under(target, "run framed"))
    assert thread["complete"] and from_generated_code(thread) == ["framed", "call", "main"]


@pytest.mark.pythons("conda-3.14")
@pytest.mark.parametrize("crowd", [0, 300])
def test_b_tree_of_a_recent_libgcc(start, python, crowd):
    libgcc = matrix.CACHE / "conda-3.14/lib/libgcc_s.so.1"
    assert "GCC_14.0.0" in run("objdump", "-p", libgcc).stdout
    with start("libgcc", crowd, env={"LD_PRELOAD": str(libgcc)}) as target:
        assert from_generated_code(main_thread(wait_under(target, "run leaf"))) == ["<jit>", "call", "main"]
        check_churn(stops_in_churn(target, 100), nameless=True)


@contextlib.contextmanager
def recording(target, *options):
    """Gives the sampler, a function that waits for it to read more, and a list that gets the stacks at the end."""
    with start_sampler(target, "-f", "folded", *options) as sampler:
        def reads():
            return int(re.search(r"syscr: (\d+)", Path(f"/proc/{sampler.pid}/io").read_text())[1])

        def take_samples(count=1000):
            enough = reads() + count
            wait_until(lambda: reads() > enough, "the sampler has gone on")
        stacks = []
        wait_for_ticks(sampler, 1)
        yield sampler, take_samples, stacks
        sampler.send_signal(signal.SIGINT)
        stacks += [functions(stack) for stack in parse_folded(finish(sampler)[0])]


def between_main_and_wait(stacks):
    return {tuple(stack[:stack.index("wait_for_command")]) for stack in stacks if "wait_for_command" in stack}


@pytest.mark.parametrize("way", CAN_WITHDRAW)
@pytest.mark.slow
def test_withdrawn_code_is_forgotten_and_new_code_learned(start, way):
    gap = ("<gap: no unwind information>", "<generated code>")
    for first, second in (("run old", "silent"), ("silent", "run old")):
        with start(way) as target:
            with recording(wait_under(target, first), "--mode", "wall") as (_, take_samples, stacks):
                take_samples()
                wait_under(target, second)
                take_samples()
        name = "<generated code>" if way in NAMELESS else "old"
        assert between_main_and_wait(stacks) == {("main", "call", name), gap}


@pytest.mark.parametrize("way", ["gdb", "perf-map"])
@pytest.mark.ways
@pytest.mark.slowest
def test_memory_is_bounded_under_a_jit_that_compiles_forever(start, way, monkeypatch):
    def peak_after(rounds):
        for _ in range(rounds):
            target.ask("wander 10000")
            wait_for_ticks(sampler, 2)
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{sampler.pid}/status").read_text())[1])

    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=1")
    with start(way) as target, recording(target) as (sampler, _, stacks):
        early = peak_after(5)
        late = peak_after(30)
    assert ["main", "call", "wanderer", "linger"] in [[name for name in stack if name != "wander"] for stack in stacks]
    assert late - early < 20_000, "keeping them all takes 40 MB or more"


@pytest.mark.parametrize("way", ["none", "none-with-frame-pointer", "perf-map-no-frame-pointer"])
@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",)])
def test_code_that_nothing_describes_ends_in_a_gap(start, way, flags):
    with start(way, flags=flags) as target:
        thread = main_thread(wait_under(target, "run bare"))
    assert not thread["complete"]
    assert from_generated_code(thread) == ["<jit>" if way.startswith("none") else "bare", "<gap>"]


def start_unannounced(start, **options):
    """Gives the target, and where its code is."""
    target = wait_under(start("none-with-frame-pointer", **options), "silent")
    return target, int(only(main_thread(target), "jit")[0]["pc"], 16) & ~0xff


MAP_FORMS = {
    "plain": "{0:x} 18 my; function\n",
    "prefixes": "0x{0:016x} 0X0000000000000018 my; function\n",
    "capitals and tabs": "  {0:X}\t18\t\tmy; function \n",
    "windows": "\ufeff{0:x} 18 my; function\r\n\r\n",
    "blank and bad lines": "\n# start size name\nzz 1 a\n{0:x}\n{0:x} 18 my; function\n{0:x} -1 a\n{0:x} 18\n"
                           "1{0:016x} 18 a\n{0:x} ffffffffffffffff a\n{0:x} 0 a\n\0\xff\n",
    "half-written": "{0:x} 18 my; function\n{0:x} 18 my; fun",
    "reused": "{0:x} 100 older\n{0:x} 18 my; function\n",
    "nested": "{0:x} 100 my; function\n{0:x} 4 start\n",
    "emptied under its writer": "\0" * 300_000 + "{0:x} 18 my; function\n",
    "long line": "1 1 " + "x" * 70_000_000 + "\n{0:x} 18 my; function\n",
}


@pytest.mark.parametrize("form", MAP_FORMS)
def test_forms_of_a_perf_map_read_alike(start, form):
    target, address = start_unannounced(start)
    with target:
        text = MAP_FORMS[form].format(address)
        # What is left of a range no longer starts with its prologue, so only the name is compared.
        perf_map(target.pid).write_text(text)
        stack, notices = stack_and_notices(target)
    assert stack[0] == "my; function" and not notices
    assert form == "nested" or stack[1:] == ["call", "main"]


def make_stale(path):
    os.utime(path, (0, path.stat().st_mtime - 60))


def make_link(path):
    path.symlink_to(path.rename(path.with_suffix(".real")))


def make_fifo(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.needs("root")
@pytest.mark.parametrize("spoil, reason", [
    (make_stale, "older than the process"), (lambda path: os.chown(path, NOBODY, NOBODY), "another user"),
    (make_link, "not a regular file"), (make_fifo, "not a regular file")])
def test_map_that_is_not_the_targets_is_not_believed(start, spoil, reason):
    target, address = start_unannounced(start)
    with target:
        path = perf_map(target.pid)
        path.write_text(f"{address:x} 18 planted\n")
        assert stack_and_notices(target)[0][0] == "planted"
        spoil(path)
        stack, notices = stack_and_notices(target)
        path.with_suffix(".real").unlink(missing_ok=True)
    assert stack == ["<jit>", "<gap>"] and re.search(f"{path} is not used: .*{reason}", notices)


def rewrite_in_place(path, text):
    with path.open("r+") as file:
        file.write(text)


def replace(path, text):
    path.unlink()
    path.write_text(text)


@pytest.mark.parametrize("write", [rewrite_in_place, replace, Path.write_text])
def test_map_that_appears_and_is_rewritten_during_a_recording(start, write):
    target, address = start_unannounced(start)
    with target, recording(target, "--mode", "wall") as (_, take_samples, stacks):
        take_samples()
        perf_map(target.pid).write_text(f"{address:x} 18 first\n")
        take_samples()
        write(perf_map(target.pid), f"{address:x} 18 later\n")
        wait_under(target, "silent")
        take_samples()
    assert {stack[-1] for stack in between_main_and_wait(stacks)} == {"<generated code>", "first", "later"}


def test_lines_of_an_earlier_process_stay_unbelieved_when_the_target_appends(start):
    target, address = start_unannounced(start)
    with target:
        path = perf_map(target.pid)
        path.write_text(f"{address:x} 18 earlier\n")
        make_stale(path)
        with recording(target, "--mode", "wall") as (_, take_samples, stacks):
            take_samples()
            with path.open("a") as file:
                file.write("1000 18 elsewhere\n")
            wait_under(target, "silent")
            take_samples()
    assert {stack[-1] for stack in between_main_and_wait(stacks)} == {"<generated code>"}


@pytest.mark.needs("root", "unshare")
@pytest.mark.parametrize("way", ["perf-map", "jitdump"])
def test_files_are_found_through_the_targets_namespaces(way):
    # The program is opened before a fresh /tmp hides it.
    script = 'exec 3<"$0" && mount -t tmpfs none /tmp && cd /tmp && exec /proc/self/fd/3 "$1"'
    with Target("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", script, tiny_jit(), way) as outer:
        outer.ask("run contained")
        inner = int(outer.proc("children"))
        wait_until(lambda: Path(f"/proc/{inner}/syscall").read_text().startswith(READING), "it reads")
        assert {"perf-1.map", "jit-1.dump"} & set(os.listdir(f"/proc/{inner}/root/tmp"))
        thread = json.loads(run(PSTACK, "--json", inner).stdout)["threads"][0]
    assert from_generated_code(thread) == ["contained", "call", "main"]


def test_jitdump_that_is_cut_short_or_damaged(start, tmp_path):
    with start("jitdump") as target:
        wait_under(target, "run first")
        path = tmp_path / f"jit-{target.pid}.dump"
        whole = path.read_bytes()
        wait_under(target, "run second")
        os.truncate(path, path.stat().st_size - 3)
        assert stack_and_notices(target) == (["first", "call", "main"], "")
        path.write_bytes(whole + bytes(16))
        stack, notices = stack_and_notices(target)
    assert stack[0] == "first" and f"is damaged at byte {len(whole)}" in notices


def test_names_stay_text(start):
    with start("perf-map") as target:
        target.process.stdin.write(b"run \x1b[2J\xff\n")
        target.read_line()
        text = subprocess.run([PSTACK, str(target.wait_until_blocked().pid)], capture_output=True).stdout
    assert b"  jit \\x1b[2J\\xff\n" in text


def test_several_jits_under_python(system_python, tmp_path):
    ways = ["gdb", "gdb-relocatable", "libunwind", "none", "perf-map", "libgcc"]
    library = tiny_jit("-shared", "-fPIC", "-s", output="libtiny.so")
    arguments = []
    for way in ways:
        # A copy of its own for each, and so a descriptor of its own.
        (tmp_path / f"{way}.so").write_bytes(library.read_bytes())
        arguments += [tmp_path / f"{way}.so", way]
    with system_python.start("through_jit.py", *arguments).wait_until_blocked() as target:
        thread = main_thread(target)
    shown = [name for name, frame in zip(names(thread), thread["frames"]) if frame["kind"] != "native"]
    middle = {"none": ["<jit>", "<gap>"], "libgcc": ["<jit>"]}
    expected = ["descend"]
    for way in reversed(ways):
        expected += ["descend.<locals>.<lambda>", *middle.get(way, [way]), "descend"]
    assert shown == [*expected, "<module>"]
    assert names(thread)[-3:] == ["through_c", "native_call", "<module>"]


def test_images_beyond_the_limit_get_a_notice(start):
    with start("gdb-huge", 20) as target:
        stack, notices = stack_and_notices(wait_under(target, "run late"))
    assert stack == ["<jit>", "<gap>"] and "more than 128 MB" in notices


@pytest.mark.cpu("x86_64")
def test_instruction_lengths_equal_objdumps():
    libraries = [run("gcc", f"-print-file-name={name}").stdout.strip() for name in ("libc.so.6", "libmvec.so.1")]
    listing = run("objdump", "--disassemble", "--insn-width=15", *libraries).stdout
    # objdump joins fwait to the instruction after it.
    lines = {code.strip() for code in re.findall(r"^ +\w+:\t([^\t]+)\t(?!\(bad)", listing, re.M) if code[:2] != "9b"}
    assert len(lines) > 50_000 and sum(line.startswith("62") for line in lines) > 1000
    assert run(TOOLS / "x86_64_lengths", input="\n".join(lines) + "\n").stdout == ""


def test_perf_map_over_the_budget_gets_one_notice(start):
    target, address = start_unannounced(start)
    filler = "".join(f"{number:x} 1 {'x' * 4000}\n" for number in range(1, 35_000))
    with target:
        perf_map(target.pid).write_text(f"{address:x} 18 forgotten\n{filler}")
        stack, notices = stack_and_notices(target)
        recorded = run(SAMPLER, "-p", target.pid, "-d", 0.3, "--mode", "wall")
    assert stack[0] == "<jit>"
    for text in notices, recorded.stderr:
        assert text.count(f"{perf_map(target.pid)} lists more code than fits in our 128 MB") == 1


def test_line_over_the_budget_still_names_its_code(start):
    target, address = start_unannounced(start)
    with target:
        perf_map(target.pid).write_text(f"{address:x} 18 {'x' * 70_000_000}\n")
        assert stack_and_notices(target) == (["x" * 4096, "call", "main"], "")


def test_one_image_over_the_budget_gets_a_notice_and_a_damaged_size_none(start):
    with start("gdb-oversized", 1) as oversized, start("gdb-damaged") as damaged:
        assert stack_and_notices(wait_under(oversized, "run unread"))[1].count("too large for us") == 1
        assert not stack_and_notices(wait_under(damaged, "run read"))[1]
