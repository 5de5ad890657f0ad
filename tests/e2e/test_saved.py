"""--from and --merge: saved profiles are read whole, joined, or refused with a reason."""

import copy
import gzip
import json
import math
import os
import re
import subprocess
import types

import pytest

import matrix
import pprof_file
from harness import (SAMPLER, SCRATCH, SOURCE, TARGETS, TIMEOUT, Target, functions, parse_folded, run, wait_until)

RELEASED = SOURCE / "tests/released/0.1.0"
ENDINGS = "pprof", "txt", "folded", "html", "svg"
SECOND = 10 ** 9
PYTHON, INTERPRETER, NATIVE, JIT, SYSTEM, GAP = range(6)


def start_family():
    """Its command line is longer than a root frame keeps, and needs escapes."""
    return Target("/usr/bin/python3", TARGETS / "saved.py", "\té" * 100)


def outputs(directory, stem):
    return [word for ending in ENDINGS for word in ("-o", directory / f"{stem}.{ending}")]


def record(target, directory, *options):
    def has_seen_the_odd_name():
        run(SAMPLER, "-p", target.pid, "-d", 0.3, "-r", 300, *outputs(directory, "x"), *options)
        return r"\x1ba:b" in (directory / "x.folded").read_text()
    wait_until(has_seen_the_odd_name, "the computing thread is sampled")
    return types.SimpleNamespace(**{ending: directory / f"x.{ending}" for ending in ENDINGS})


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Of two processes, with both kinds of root."""
    with start_family() as target:
        return record(target, tmp_path_factory.mktemp("recorded"), "--threads", "--subprocesses")


def show(*arguments, **options):
    return run(SAMPLER, "--from", *arguments, **options).stdout


def folded(*arguments, **options):
    return show(*arguments, "-f", "folded", **options)


def rewrite(directory, *arguments):
    """What --from makes of the files, as a message."""
    show(*arguments, "-o", directory / "rewritten.pprof")
    return pprof_file.load(directory / "rewritten.pprof")


def heading(profile):
    return profile["headings"][0]


def stats(profile):
    return heading(profile)["stats"][0]


def texts(profile, fields):
    return [profile["strings"][field - 1] for field in fields]


def samples(profile):
    return sum(sample["values"][0] for sample in profile["samples"])


def categories(profile):
    return {profile["strings"][function["title"]]: function["category"] for function in profile["functions"]}


def go_pprof(*arguments):
    return run(matrix.GO, "tool", "pprof", *arguments,
               env={**os.environ, **matrix.GO_ENVIRONMENT, "PPROF_TMPDIR": str(SCRATCH)}).stdout


# A whole profile.

def check_round_trip(files, directory, *options):
    show(files.pprof, *options, *outputs(directory, "again"))
    for ending in ENDINGS:
        assert (directory / f"again.{ending}").read_bytes() == getattr(files, ending).read_bytes(), ending
    assert folded(files.folded) == files.folded.read_text()


def test_pprof_gives_every_output_as_the_recording_did(recorded, tmp_path):
    profile = pprof_file.load(recorded.pprof)
    assert len(profile["processes"]) == 2 and profile["survey"] and profile["originals"]
    check_round_trip(recorded, tmp_path)


def test_ids_that_the_labels_leave_out_are_still_saved(tmp_path):
    with start_family() as target:
        files = record(target, tmp_path, "--mode", "wall", "--labels", "none")
    assert not any(sample["labels"] for sample in pprof_file.load(files.pprof)["samples"])
    check_round_trip(files, tmp_path, "--labels", "none")


@pytest.mark.slow
@pytest.mark.parametrize("options", ["--mode gil --threads", "--python-only --subprocesses", "--raw-names", "--workers",
                                     "--all-frames --hide zlib", "--mode wall --only-thread a*", "--capture ptrace"])
def test_round_trip_with_other_options(options, tmp_path):
    with start_family() as target:
        files = record(target, tmp_path, *options.split())
    check_round_trip(files, tmp_path)


def test_a_choice_of_threads_is_saved(recorded, tmp_path):
    def lacks_threads(*arguments):
        return heading(rewrite(tmp_path, *arguments))["lacks_some_threads"]

    assert not lacks_threads(recorded.pprof) and lacks_threads(recorded.pprof, "--only-thread", "a*")
    assert lacks_threads((tmp_path / "rewritten.pprof").rename(tmp_path / "chosen.pprof"))


def test_every_field_of_a_stack_survives(recorded, tmp_path):
    """With values that a short recording lacks, and in the thread of --tasks."""
    profile = pprof_file.load(recorded.pprof)
    profile["threads"].append({"process": 1, "tid": 0, "name": pprof_file.add_text(profile, "tasks")})
    values = {"traits": 0b10001, "code": JIT, "cause": 10, "looks": 3, "missed": 4, "dropped": 5, "gaps": 6,
              "in_short_waits": 7, "in_long_turns": 8, "longest_wait": 0.1, "longest_turn": 0.2,
              "longest_collection": 0.3, "thread": len(profile["threads"]) - 1}
    profile["samples"][0].update(values, awaited=pprof_file.add_text(profile, "db:5432"))
    stats(profile).update(task_looks=11, task_samples=12)
    again = rewrite(tmp_path, pprof_file.save(tmp_path / "tasks.pprof", profile))
    assert (stats(again)["task_looks"], stats(again)["task_samples"]) == (11, 12)
    (task,) = [sample for sample in again["samples"] if sample["thread"] == values["thread"]]
    assert {key: task[key] for key in values} == values and texts(again, [task["awaited"]]) == ["db:5432"]
    text = folded(tmp_path / "tasks.pprof")
    assert ";tasks;" in text and folded("-", input=text) == text
    assert sum(sample["traits"] == 0b10000 for sample in rewrite_text(tmp_path, text)["samples"]) == 1


def rewrite_text(directory, text):
    (directory / "text.folded").write_text(text)
    return rewrite(directory, directory / "text.folded")


def test_the_documented_schema_is_the_programs():
    header = (SOURCE / "sampler/formats/pprof_schema.h").read_text()
    declared = [(int(number), shape != "ONE", kind.replace("pprof", "").replace("_", "").lower(), name)
                for number, shape, kind, name in re.findall(r"F\(M, (\d+), (\w+), (\w+), (\w+)\)", header)]
    assert declared == [(number, repeated, kind.lower(), name) for fields in pprof_file.SCHEMA.values()
                        for name, (number, kind, repeated) in fields.items()]


def test_views_of_a_saved_profile(recorded):
    whole = parse_folded(recorded.folded.read_text())
    merged = parse_folded(folded(recorded.pprof, "--merge"))
    assert merged == {stack[1:]: count for stack, count in whole.items()}
    chosen = parse_folded(folded(recorded.pprof, "--only-thread", "a;b*"))
    assert chosen == {stack: count for stack, count in whole.items() if "(a:b" in stack[1]} and chosen


# Files without our own fields.

def test_files_of_release_0_1_0_open_whole(tmp_path):
    old = (RELEASED / "profile.folded").read_text()
    assert folded(RELEASED / "profile.pprof") == folded(RELEASED / "profile.folded") == old
    report = show(RELEASED / "profile.pprof")
    assert "Process 14916: /usr/bin/python3 /tmp/app/app.py  (CPython 3.11.2)" in report
    assert "100 samples in 0.5 s at 100 Hz, mode wall" in report and "GIL held" not in report
    assert {stack[0] for stack in parse_folded(folded(RELEASED / "profile.pprof", "--threads"))} == {
        "thread 14916 (MainThread)", "thread 14917 (sorter)"}
    profile = rewrite(tmp_path, RELEASED / "profile.pprof")
    assert not heading(profile)["has_states"] and not heading(profile)["has_causes"]
    assert profile["time_ns"] == pprof_file.load(RELEASED / "profile.pprof")["time_ns"]
    assert categories(profile).items() >= {"sort": PYTHON, "_Py_read": INTERPRETER, "qsort_r": SYSTEM}.items()


@pytest.mark.needs("pprof")
def test_file_that_go_has_rewritten_opens_like_an_old_one(recorded, tmp_path):
    go_pprof("-proto", "-output", tmp_path / "go.pb.gz", recorded.pprof)
    rewritten, original = pprof_file.load(tmp_path / "go.pb.gz"), pprof_file.load(recorded.pprof)
    assert not rewritten["headings"] and samples(rewritten) == stats(original)["total"][0]["samples"]
    lacking = re.compile(r" \(guessed\)|(?<=:)~")
    assert parse_folded(folded(tmp_path / "go.pb.gz")) == parse_folded(lacking.sub("", recorded.folded.read_text()))
    again = rewrite(tmp_path, tmp_path / "go.pb.gz")
    assert ([again["strings"][index] for index in again["comments"]] ==
            [original["strings"][index] for index in original["comments"]])


def plain_profile(kind="cpu", unit="nanoseconds", comments=()):
    """As another program might write it: with sparse ids, an inlined call, and an address that has no name."""
    return {"strings": ["", kind, unit, "main", "inlined", "main.go", "/bin/server", "<gap: lost>", *comments],
            "sample_types": [{"type": 1, "unit": 2}], "period_types": [{"type": 1, "unit": 2}], "period": SECOND // 50,
            "duration_ns": 2 * SECOND, "mappings": [{"id": 9, "file": 6}], "comments": range(8, 8 + len(comments)),
            "functions": [{"id": 70, "title": 3, "source": 5}, {"id": 8, "title": 4}, {"id": 1, "title": 7}],
            "locations": [{"id": 500, "mapping": 9, "lines": [{"function": 8}, {"function": 70, "number": 12}]},
                          {"id": 3, "mapping": 9, "address": 0x1234}, {"id": 4, "lines": [{"function": 1}]}],
            "samples": [{"locations": [3, 500], "values": [SECOND]}, {"locations": [4], "values": [SECOND // 10]}]}


def test_another_programs_profile_of_time_opens(tmp_path):
    path = pprof_file.save(tmp_path / "other.pprof", plain_profile())
    assert folded(path) == "<gap: lost> 5\nmain;inlined;0x1234 50\n"
    assert "55 samples in 2.0 s at 50 Hz, mode cpu" in show(path) and "capture unknown" in show(path)


def test_heading_is_recovered_from_comments(tmp_path):
    comments = ["Process 7: pypy3 a.py  (b)  (PyPy 7.3.11)",
                "55 samples in 2.0 s at 50 Hz, mode gil; 5 with a gap, 6 dropped, 20 ticks missed", "Warning: too slow"]
    profile = rewrite(tmp_path, pprof_file.save(tmp_path / "old.pprof", plain_profile("wall", comments=comments)))
    comments[1] += "; capture ptrace"
    assert [profile["strings"][index] for index in profile["comments"]] == comments
    assert texts(profile, profile["processes"][0]["runtimes"]) == ["PyPy", "7.3.11"]
    assert stats(profile)["total"][0]["ticks"] == 100 and categories(profile)["<gap: lost>"] == GAP


# Folded files.

CLEAN = ("<module> (/a (1)/é.py:9);f (a.pyx:~12);<gap: lost>;g(int (*)(int)) (guessed) 3\n"
         "<module> (/a (1)/é.py:10);worker 1 40\n"
         "<no Python frames> 2\n")
SPELLINGS = {
    "a mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "blanks and comments": ("# made by hand\n\n" + CLEAN.replace("\n", " \t\n\n")).encode(),
    "no last newline": CLEAN[:-1].encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "unsorted and split": (CLEAN.replace(" 40", " 15") + CLEAN.split("\n")[1].replace(" 40", "\t25")).encode(),
}


def test_folded_files_as_people_save_them(tmp_path):
    for name, data in SPELLINGS.items():
        (tmp_path / name).write_bytes(data)
        assert folded(tmp_path / name) == CLEAN, name
    with open(tmp_path / "gzip") as stream:
        assert folded("-", stdin=stream) == CLEAN


def test_folded_file_has_no_rate_and_is_its_own_process(tmp_path):
    profile = rewrite_text(tmp_path, CLEAN)
    (process,) = profile["processes"]
    assert process["pid"] == 0 and texts(profile, [process["command"]]) == [str(tmp_path / "text.folded")]
    assert heading(profile)["rate"] == profile["period"] == 0 and len(profile["sample_types"]) == 1
    assert categories(profile).items() >= {"<module>": PYTHON, "f": NATIVE, "<gap: lost>": GAP,
                                           "g(int (*)(int))": NATIVE}.items()
    assert folded(tmp_path / "rewritten.pprof") == CLEAN


@pytest.mark.needs("pprof")
def test_go_opens_a_profile_with_no_rate(tmp_path):
    rewrite_text(tmp_path, CLEAN)
    assert "100% of 45 total" in go_pprof("-top", tmp_path / "rewritten.pprof")


def test_frames_that_only_some_stacks_start_with_are_no_roots():
    for text in "main 1\nprocess 7 (a);main 2\n", "tasks;main 1\n", "main 1\nthread 7 (a);main 2\n":
        assert folded("-", "--merge", input=text) == text


def test_empty_folded_file_is_an_empty_profile(tmp_path):
    (tmp_path / "idle.folded").touch()
    assert folded(tmp_path / "idle.folded") == "" and "0 samples" in show(tmp_path / "idle.folded")


@pytest.mark.needs("py-spy")
def test_raw_output_of_py_spy(tmp_path):
    with start_family() as target:
        run(matrix.PY_SPY, "record", "-p", target.pid, "-d", 1, "-r", 20, "-f", "raw", "--threads", "--idle",
            "--nonblocking", "-o", tmp_path / "whole.raw")
    # py-spy does not escape the odd names' newlines.
    lines = re.findall(r"^thread \([^\n]*;receive \([^\n]* \d+\n", (tmp_path / "whole.raw").read_text("latin-1"), re.M)
    ((stack, count),) = parse_folded(folded("-", input="".join(lines))).items()
    assert count == int(lines[0].split()[-1]) and functions(stack)[-1] == "receive" and "receiver" in stack[0]
    assert folded("-", "--only-thread", "receiver", input="".join(lines))
    assert categories(rewrite_text(tmp_path, "".join(lines)))["receive"] == PYTHON


def test_roots_of_py_spy_name_the_innermost_process():
    text = 'process 1:"sh";process 2:"python a.py";thread (3): main;f (a.py:1) 4\nprocess 1:"sh";thread (1) 5\n'
    assert folded("-", input=text) == ("process 1 (sh);thread 1 (ended);<no Python frames> 5\n"
                                       "process 2 (python a.py);thread 3 (main);f (a.py:1) 4\n")


# Joining.

@pytest.fixture
def variant(recorded, tmp_path):
    """Saves the recording as if it were of another minute, host, rate or mode."""
    original = pprof_file.load(recorded.pprof)

    def save(name, start=0, host="web", warnings=(), **changes):
        profile = copy.deepcopy(original)
        profile["time_ns"] = (1700000000 + start) * SECOND
        stats(profile)["seconds"] = 60
        heading(profile).update(changes, warnings=[pprof_file.add_text(profile, text) for text in warnings])
        for process in profile["processes"]:
            process["host"] = pprof_file.add_text(profile, host)
        return pprof_file.save(tmp_path / name, profile)
    save.original = original
    return save


def test_rotated_files_add_up_to_the_recording(tmp_path):
    with start_family() as target:
        run(SAMPLER, "-p", target.pid, "--mode", "wall", "--rotate", 1, "-d", 1.3, "-r", 50, "-o",
            tmp_path / "part-%s.pprof", "--stats", tmp_path / "stats")
    paths, whole = sorted(tmp_path.glob("part-*"), reverse=True), json.loads((tmp_path / "stats").read_text())
    parts, joined = [pprof_file.load(path) for path in paths], rewrite(tmp_path, *paths)
    (process,) = joined["processes"]
    assert len(parts) > 1 and process["ticks"] == sum(part["processes"][0]["ticks"] for part in parts)
    assert samples(joined) == stats(joined)["total"][0]["samples"] == whole["samples"]
    assert sum(period["ticks"] for period in stats(joined)["periods"]) == whole["ticks"]
    assert stats(joined)["seconds"] == pytest.approx(sum(stats(part)["seconds"] for part in parts), abs=0.05)
    assert len(joined["threads"]) == 3 and not heading(joined)["has_process_roots"]


@pytest.mark.parametrize("starts, seconds", [((0, 0), 60), ((60, 0), 120), ((30, 0, 10), 90), ((0, 5 * 86400), 120)])
def test_length_is_the_time_that_the_files_cover(variant, tmp_path, starts, seconds):
    joined = rewrite(tmp_path, *(variant(f"{start}-{i}.pprof", start) for i, start in enumerate(starts)))
    assert stats(joined)["seconds"] == seconds and joined["time_ns"] == 1700000000 * SECOND
    assert samples(joined) == len(starts) * samples(variant.original) and len(joined["processes"]) == 2
    assert len(joined["survey"]) == len(variant.original["survey"])


def test_equal_pids_on_two_hosts_are_two_processes(variant, recorded):
    paths = variant("a.pprof", host="a"), variant("b.pprof", host="b")
    pids = {stack[0].split()[1] for stack in parse_folded(recorded.folded.read_text())}
    text = folded(*paths)
    assert ({stack[0].split(" (")[0] for stack in parse_folded(text)} ==
            {f"process {pid} on {host}" for pid in pids for host in "ab"})
    once = parse_folded(folded(recorded.pprof, "--merge"))
    assert parse_folded(folded(*paths, "--merge")) == parse_folded(folded("-", "--merge", input=text)) == once + once


@pytest.mark.parametrize("rates", [(100, 250), (250, 100), (97, 100, 1000)])
def test_different_rates_keep_their_seconds(variant, tmp_path, rates):
    joined = rewrite(tmp_path, *(variant(f"{rate}.pprof", host=str(rate), rate=rate) for rate in rates))
    assert heading(joined)["rate"] == max(rates) and "rates differ" in texts(joined, heading(joined)["warnings"])[0]
    for rate in rates:
        count = sum(sample["values"][0] for sample in joined["samples"] if texts(
            joined, [joined["processes"][joined["threads"][sample["thread"]]["process"]]["host"]]) == [str(rate)])
        assert count / max(rates) == pytest.approx(samples(variant.original) / rate, abs=1 / min(rates))
    assert stats(joined)["total"][0]["samples"] == pytest.approx(
        sum(samples(variant.original) * max(rates) / rate for rate in rates), abs=len(rates))


def test_files_that_do_not_fit_together_are_refused(variant, recorded):
    cpu, wall = variant("cpu.pprof"), variant("wall.pprof", mode=1)
    assert f"cannot join {cpu}, of mode cpu, and {wall}, of mode wall" in refusal(cpu, wall)
    assert f"{recorded.folded} has no rate" in refusal(cpu, recorded.folded)
    assert f"{recorded.folded} has no rate" in refusal(recorded.folded, cpu)


def test_folded_files_are_joined_under_their_names(tmp_path):
    for name in "a", "b":
        (tmp_path / name).write_text("main 2\n")
    assert folded("a", "b", cwd=tmp_path) == "a;main 2\nb;main 2\n"
    assert folded("a", "b", "--merge", cwd=tmp_path) == "main 4\n"
    (tmp_path / "b").write_text(f"main {2 ** 51}\n")
    assert "add up to more than a profile can hold" in refusal("b", "b", "b", cwd=tmp_path)


def test_a_day_of_files_warns_once(variant, tmp_path):
    profile = pprof_file.load(variant("minute.pprof", warnings=["only 100 Hz"]))
    profile.update(samples=profile["samples"][:1], survey=[], time_ns=0)
    body = pprof_file.encode(profile)
    for minute in range(1440):
        (tmp_path / f"{minute:04}").write_bytes(body.replace(b"only 100", b"only %3d" % (100 + minute % 7)) +
                                                pprof_file.encode({"time_ns": (1 + minute) * 60 * SECOND}))
    joined = rewrite(tmp_path, *sorted(tmp_path.glob("[01]*")))
    assert samples(joined) == 1440 * samples(profile) and stats(joined)["seconds"] == 86400
    assert texts(joined, heading(joined)["warnings"]) == [f"in {tmp_path}/0000, and likewise in 1439 more: only 100 Hz"]


# Damaged and foreign files.

def refusal(*arguments, **options):
    result = run(SAMPLER, "--from", *arguments, check=False, **options)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr
    return result.stderr


def test_foreign_and_damaged_files_are_named_with_the_cause(recorded, tmp_path):
    packed = recorded.pprof.read_bytes()
    bare = gzip.decompress(packed)
    contents = [
        (b"", "it is empty"),
        (packed[:len(packed) // 2], "it is cut off"),
        (packed[:-4], "it is cut off"),
        (packed[:-8] + bytes(8), "its gzip data is not sound"),
        (bare[:-1], "neither folded stacks nor a sound pprof profile"),
        (packed + packed, "several profiles, one after the other"),
        (pprof_file.encode(plain_profile("inuse_space", "bytes")), "it measures inuse_space in bytes"),
        (b"main;f 1\nmain;g", "cut off: line 2 does not end in a space and a whole number"),
        (b"main;f 1.5\n", "neither pprof nor folded stacks: line 1"),
        (b"main;f -1\n", "neither pprof nor folded stacks: line 1"),
        (b"main " + b"9" * 30, "its counts add up to more"),
        (b"\xff\xfea\0\0\xd8b\0", "starts as UTF-16"),
        (b'{"$schema":"https://www.speedscope.app/file-format-schema.json"}', "it is a speedscope file"),
    ]
    causes = {recorded.html: "it is a web page", recorded.svg: "it is a picture", recorded.txt: "it is a report",
              RELEASED / "dump.json": "it is JSON", "/bin/true": "it is an ELF file", tmp_path: "Is a directory",
              tmp_path / "absent": "No such file"}
    for number, (data, cause) in enumerate(contents):
        (tmp_path / f"{number}.pprof").write_bytes(data)
        causes[tmp_path / f"{number}.pprof"] = cause
    (tmp_path / "kept.txt").write_text("precious")
    for path, cause in causes.items():
        message = refusal(recorded.pprof, path, "-o", tmp_path / "kept.txt")
        assert f"cannot read {path}: " in message and cause in message
    assert (tmp_path / "kept.txt").read_text() == "precious"


DAMAGE = [
    (heading, "version", 2, "from a later release"),
    (heading, "rate", math.nan, "the rate is out of range"),
    (heading, "rate", 1e-300, "the rate is out of range"),
    (heading, "mode", 3, "the mode is out of range"),
    (heading, "stats", [], "the statistics are missing"),
    (stats, "seconds", math.inf, "a length of time is out of range"),
    (stats, "period_doublings", 2000, "the statistics are out of range"),
    (stats, "periods", [{"ticks": 1}] * 65, "the statistics are out of range"),
    (stats, "causes", [{"trouble": 3, "reason": 1}], "a kind of trouble is out of range"),
    (lambda profile: profile, "processes", [], "it has no process"),
    (lambda profile: profile["processes"][0], "command", 10 ** 6, "a text is missing"),
    (lambda profile: profile["threads"][0], "process", 2, "a thread's process is out of range"),
    (lambda profile: profile["functions"][0], "category", 9, "a function's category is out of range"),
    (lambda profile: profile["functions"][0], "category", 7, "a text is missing"),  # its language
    (lambda profile: profile["functions"][1], "id", 1, "an id is used twice"),
    (lambda profile: profile["locations"][0]["lines"][0], "function", 10 ** 6, "a function is missing"),
    (lambda profile: profile["originals"][0], "hexadecimal", "41" * 5000, "does not fit its original"),
    (lambda profile: profile["samples"][0], "locations", [0, 1, 1], "a location is missing"),
    (lambda profile: profile["samples"][0], "locations", [1, 1], "a stack has no frames"),
    (lambda profile: profile["samples"][0], "thread", 99, "a stack's thread is out of range"),
    (lambda profile: profile["samples"][0], "code", 99, "a stack's category is out of range"),
    (lambda profile: profile["samples"][0], "values", [-1], "a sample has no count"),
    (lambda profile: profile["survey"][0], "values", [2 ** 62], "its counts add up to more"),
    (lambda profile: profile["survey"][0], "longest_wait", -1, "a length of time is out of range"),
]


def test_each_value_is_checked(recorded, tmp_path):
    profile = pprof_file.load(recorded.pprof)
    for choose, field, value, cause in DAMAGE:
        message = choose(profile)
        sound, message[field] = message[field], value
        assert cause in refusal(pprof_file.save(tmp_path / "damaged.pprof", profile)), field
        message[field] = sound
    assert folded(pprof_file.save(tmp_path / "sound.pprof", profile)) == recorded.folded.read_text()


def test_small_files_cannot_take_much(tmp_path):
    inlined, long_name = plain_profile(), plain_profile()
    inlined["locations"][0]["lines"] *= 2000
    inlined["samples"][0]["locations"] = [500] * 4000
    long_name["strings"][3] = "x" * 200000
    long_name["samples"][0]["locations"] = [500] * 5000
    assert "more memory than a file of its size" in refusal(pprof_file.save(tmp_path / "inlined", inlined))
    assert "longer as text than a file of its size" in refusal(pprof_file.save(tmp_path / "long", long_name))


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["more than 512 MiB", "more than 4000000 frames"])
def test_limits_of_size_and_depth(cause):
    data = gzip.compress(bytes(1 << 20)) * 513 if "MiB" in cause else b";" * 4000000 + b" 1"
    result = subprocess.run([SAMPLER, "--from", "-"], input=data, capture_output=True, timeout=TIMEOUT)
    assert result.returncode == 1 and "cannot read standard input: " in result.stderr.decode()
    assert cause in result.stderr.decode()
