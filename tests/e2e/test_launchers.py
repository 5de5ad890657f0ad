"""Dumps as launchers deliver them and as users save them. None may be lost to a neighbour, and none may be wrong."""

import base64
import gzip
import json
import os
import random
import re
import subprocess
import zlib

import pytest

from harness import PSTACK, SOURCE, TARGETS, TIMEOUT, Target, run, wait_until
from hosts import Host

OLD = json.loads((SOURCE / "tests/released/0.1.0/dump.json").read_text())
LOGS = ["Welcome to Debian {", '{"schema": "loss", "step": 3}', '{"schema": 2, "loss": 0.5}', "{'loss': 0.5}", "",
        'pstack-mixed: process 7 has ended "', '{"pid": 3, "threads": 4, "message": "cut']
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
AS_JSON = ["--json", "--python-only"]
ADVICE = "MIXEDFRAMES_PIECES=1"
GROUP_BLOCKS, GROUP_PIECES = 32, 68


def old_dump(pid, **keys):
    """A line of 0.1.0. All have the same shape, so that the start of one and the end of another are valid JSON."""
    threads = [{**thread, "name": f"of {pid}"} for thread in OLD["threads"]]
    return json.dumps({**OLD, "pid": pid, "threads": threads, **keys})


def read(saved):
    """The dumps, the messages and the status."""
    result = subprocess.run([PSTACK, "--json", "--from", "-"], capture_output=True, timeout=TIMEOUT,
                            input=saved.encode() if isinstance(saved, str) else saved)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr.decode(), result.returncode


def read_cleanly(saved):
    dumps, messages, status = read(saved)
    assert (messages, status) == ("", 0)
    return dumps


def by_pid(dumps):
    return sorted(dumps, key=lambda process: process["pid"])


def chunks(text, size):
    return [text[at:at + size] for at in range(0, len(text), size)]


def forward(outputs, size, frame=lambda rank, chunk: chunk):
    """As a launcher that takes `size` bytes of one task after another, in no order."""
    waiting = {rank: chunks(output, size)[::-1] for rank, output in enumerate(outputs)}
    order = [rank for rank in waiting for _ in waiting[rank]]
    random.Random(1).shuffle(order)
    return "".join(frame(rank, waiting[rank].pop()) for rank in order)


def tagging(tag):
    """Before each chunk and each line, as Open MPI 4 and MPICH do."""
    return lambda rank, chunk: "".join(tag.format(rank) + line for line in chunk.splitlines(keepends=True))


def labelling(rank, chunk):
    """As srun -l does."""
    return "".join(f"{rank:2}: {line}\n" for line in chunk.splitlines())


@pytest.fixture(scope="module")
def old():
    lines = [old_dump(pid) for pid in range(100, 104)]
    return lines, read_cleanly("\n".join(lines) + "\n")


@pytest.mark.parametrize("prefix, host", [
    ("node17: ", "node17"), ("10.0.0.7: ", "10.0.0.7"), (" 3: ", None), ("[3] ", None), ("[1,3]<stdout>:", None),
    ("Thu Dec  3 10:19:55 2026[1,3]<stdout>:", None), ("Thu Dec  3 10:19:55 2026<stdout>:", None),
    ("[1,3]<stdout>: ", None), ("[Thu Dec  3 10:20:00 2026]<stdout>: [1,3][node17:853]<stdout>: ", "node17"),
    ("[pod/web-0/app] 2026-12-03T10:20:00.123456789Z ", "web-0"), ("web-1  | ", None), ("{unknown} {\"", None)])
def test_prefixes_among_other_lines(old, prefix, host):
    lines, expected = old
    mixed = [prefix + line for dump in lines for line in (*LOGS, dump)]
    assert read_cleanly("\n".join(mixed + LOGS)) == [{**dump, "host": host} if host else dump for dump in expected]


def test_a_prefix_names_the_host_only_of_a_dump_without_one():
    saved = f"a: {old_dump(7)}\nb: {old_dump(7)}\nalias: {old_dump(7, host='c')}\n"
    assert re.findall(r"(?m)^Process 7: .*  on (\w+)", run(PSTACK, "--from", "-", input=saved).stdout) == list("abc")
    assert run(PSTACK, "--merge", "--from", "-", input=saved).stdout.startswith("3 of 3 processes")


def test_only_a_dump_that_lacks_its_start_is_said_to(old):
    lines, expected = old
    reordered = json.dumps(json.loads(lines[0]), sort_keys=True)
    dumps, messages, status = read(f"web-1 | {reordered}\nweb-1 | {old_dump(7, schema=2)}\n")
    assert (dumps, status) == (expected[:1], 1)
    assert re.fullmatch(r".*:2: cannot read this dump: schema is 2, .*\n", messages)

    # pdsh keeps the end of a long line, which may begin at any byte.
    tails = [lines[0][lines[0].index(start, 1000):] for start in ('{"kind"', '[{"kind"', "kind")]
    _, messages, _ = read("".join(f"n{number}: {tail}\n" for number, tail in enumerate(tails))
                          + 'db: {"deadlocks": []}\n')
    assert re.findall(r"a dump from (\w+) lacks its start", messages) == ["n0", "n1", "n2"] and ADVICE in messages


def test_files_as_users_save_them(old):
    lines, expected = old
    text = "\n".join(lines) + "\n"
    values = [json.loads(line) for line in lines]
    indented = "".join(json.dumps(value, indent=2) + "\n" for value in values)
    forms = {
        "ssh -t": text.replace("\n", "\r\n"), "twice -t": indented.replace("\n", "\r\r\n"),
        "no newline": "".join(lines), "mark": "\ufeff" + text, "PowerShell": text.encode("utf-16"),
        "gzip": gzip.compress(text.encode()), "jq .": indented, "jq -s": json.dumps(values, indent="\t"),
        "jq -sc": json.dumps(values, separators=",:"),
        "jq -S": "\n".join(json.dumps(value, indent=2, sort_keys=True) for value in values),
        "sorted keys": "\n".join(json.dumps(value, sort_keys=True) for value in values),
        "jq -C": re.sub(r'("\w+"):', "\033[34;1m\\1\033[0m\033[1;39m:", indented),
        "wrapped": "\n".join('{"from": "a", "dump": %s}' % line for line in lines)}
    for name, form in forms.items():
        assert read_cleanly(form) == expected, name
    two_hosts = zip(*([f"{host}: {line}\n" for line in json.dumps(value, indent=2).splitlines()]
                      for host, value in zip("ab", values)))
    assert read_cleanly("".join(map("".join, two_hosts))) == [{**dump, "host": host}
                                                              for host, dump in zip("ab", expected)]


def test_a_cut_dump_is_named_and_costs_no_other(old):
    lines, expected = old
    ranked = '{"schema": 1, "pid": 9, "ppid": 1, "host": "node17", "rank": 130, "command": ["pyth'
    garbled = lines[3].replace(", ", " ", 3)
    dumps, messages, status = read("\n".join([ranked, lines[0], garbled, "db: " + lines[3][5000:],
                                              lines[3][:700] + lines[1], lines[2], "web: " + lines[3][:-1]]))
    assert (dumps, status) == (expected[:3], 0)
    assert sorted(re.findall(r"standard input:(\d: .*), and is left out", messages)) == [
        "1: the dump of rank 130 (process 9) on node17 is cut short", "3: a dump is garbled",
        "4: a dump from db lacks its start", "5: the dump of process 103 is cut short",
        "7: the dump of process 103 on web is cut short"]

    # Each of these ends in another state of the search for a dump's end.
    small = old_dump(7, command=["a\\", "{}"])
    for whole in lines[0], json.dumps(json.loads(lines[0]), indent=2):
        ends = range(len('{"schema": 1'), 140)
        dumps, messages, _ = read("".join(f"{small[:end]}{gap}{whole}\n" for end in ends for gap in ("", "\n")))
        assert dumps == [expected[0]] * 2 * len(ends)
        assert f"{2 * len(ends) - 20} more dumps are left out" in messages

    packed = gzip.compress("\n".join(lines[:1] + [os.urandom(1 << 17).hex()]).encode())
    dumps, messages, status = read(packed[:len(packed) // 2])
    assert (dumps, status) == (expected[:1], 1) and "gzip data is cut off" in messages


def test_an_endless_line_is_refused():
    result = run(PSTACK, "--from", "/dev/zero", check=False)
    assert result.returncode == 1 and "a line of more than 256 MiB" in result.stderr


@pytest.mark.parametrize("size, frame", [
    (4095, tagging("[1,{}]<stdout>:")), (7, tagging("Thu Dec  3 10:19:55 2026[1,{}]<stdout>:")),
    (4096, tagging("[{}] ")), (1024, labelling)], ids=["Open MPI", "tiny chunks", "MPICH", "Slurm"])
def test_cut_lines_are_joined_by_their_tags(old, size, frame):
    lines, expected = old
    assert by_pid(read_cleanly(forward([line + "\n" for line in lines], size, frame))) == expected


def test_mixtures_are_never_shown(old):
    lines, expected = old
    (a, rest_of_a), (b, rest_of_b) = ((line[:4095], line[4095:] + "\n") for line in lines[:2])
    assert json.loads(b + rest_of_a) not in map(json.loads, lines)
    for tag in "", "[1,0]<stdout>: ":
        mixed = [lines[2] + "\n", a + b + rest_of_a, rest_of_b, lines[3]]
        dumps, messages, _ = read("".join(tag + line for line in mixed))
        assert dumps == expected[2:]
        assert "process 101 may hold parts of another dump" in messages and ADVICE in messages

    # 0.1.0 may have written what looks like MPICH's tag where MPICH may cut.
    before = old_dump(7, command=["@"]).index("@")
    look_alike = old_dump(7, command=["x" * (4096 - before) + "[0] = a[1] "])
    dumps, messages, _ = read(f"[0] {look_alike}\n[1] {lines[0]}\n")
    assert dumps == expected[:1] and "process 7 may hold parts" in messages


@pytest.fixture
def long_dump(system_python):
    with Target(system_python.path, TARGETS / "long_dump.py", "600") as target:
        yield target.wait_until_blocked()


def frames_of(dumps):
    return {process["pid"]: process["threads"][0]["frames"] for process in dumps}


def test_values_never_look_like_tags(long_dump):
    """What looks like MPICH's tag is so frequent that some of the blocks' ends meet it."""
    line = run(PSTACK, *AS_JSON, long_dump.pid).stdout
    assert "[0] " * 50 + "[1,0]<stdout>:" in json.dumps(json.loads(line))
    for size, tag in (4096, "[{}] "), (4095, "[1,{}]<stdout>:"):
        assert read_cleanly(forward([line] * 2, size, tagging(tag))) == [json.loads(line)] * 2


def test_pieces(long_dump):
    def take():
        return run(PSTACK, *AS_JSON, long_dump.pid, env={**os.environ, "MIXEDFRAMES_PIECES": "1"}).stdout

    def as_documented(output):
        pieces = [json.loads(line) for line in output.splitlines()]
        packed = b""
        for piece in pieces:
            data = base64.b64decode(piece["data"])
            assert zlib.crc32("{piece} {of} {size} ".format(**piece).encode() + data) == int(piece["crc"], 16)
            packed += data * (piece["piece"] % GROUP_PIECES < GROUP_BLOCKS)
        return json.loads(zlib.decompress(packed[:pieces[0]["size"]]))

    outputs = [take() for _ in range(3)]
    expected = list(map(as_documented, outputs))
    assert frames_of(expected) == frames_of([json.loads(run(PSTACK, *AS_JSON, long_dump.pid).stdout)])
    for saved in forward(outputs, 4095), forward(outputs, 1024), forward(outputs, 1023, labelling):
        assert sorted(read_cleanly(saved), key=expected.index) == expected

    lines = outputs[0].splitlines(keepends=True)
    assert len(lines) > 2 * GROUP_PIECES and max(map(len, lines)) < 420
    first, later = lines[:GROUP_PIECES], lines[GROUP_PIECES:]
    altered = [line.replace("A", "B") for line in first[:GROUP_PIECES - GROUP_BLOCKS]]
    for enough in (first[-GROUP_BLOCKS:] + later, lines[::-1], lines[::2], lines[1::2] * 2,
                   first[:5] + first[-GROUP_BLOCKS + 5:] + later, altered + first[-GROUP_BLOCKS:] + later,
                   [json.dumps(json.loads(line), indent=2) for line in lines]):
        assert read_cleanly("".join(enough)) == expected[:1]
    dumps, messages, status = read("".join(first[:GROUP_BLOCKS - 1] * 2 + later) + outputs[1])
    assert (dumps, status) == (expected[1:2], 0)
    assert re.fullmatch(rf".*:1: the dump of process {long_dump.pid} on \S+ lacks too many .*\n", messages)


@pytest.mark.needs("root")
def test_only_a_new_option_under_a_launcher_gives_pieces(system_python, tmp_path):
    with Host("node17") as host:
        pid = host.start(system_python.path, TARGETS / "long_dump.py", "1").greeting

        def first_key(*settings, choice=("--match", "long_dump"), into=""):
            output = host.run("sh", "-c", f'"$@" {into}', "sh", "env", *settings, PSTACK, *AS_JSON, *choice).stdout
            return next(iter(json.loads(output.splitlines()[0])))
        for several in "OMPI_COMM_WORLD_SIZE=2", "PMI_SIZE=2", "SLURM_STEP_NUM_TASKS=2":
            assert first_key(several) == "piece"
            assert first_key(several, choice=[pid]) == "schema"
        assert first_key("PMI_SIZE=2", choice=["--all-python"]) == "piece"
        assert first_key("PMI_SIZE=2", into=f">{tmp_path}/out; cat {tmp_path}/out") == "schema"
        for settings in (["PMI_SIZE=1"], ["SLURM_NTASKS=2"], ["SLURM_STEP_NUM_TASKS=2", "SLURM_PTY_PORT=1"],
                         ["PMI_SIZE=2", "MIXEDFRAMES_PIECES=0"]):
            assert first_key(*settings) == "schema"
        refused = host.run("env", "MIXEDFRAMES_PIECES=yes", PSTACK, "--json", pid, check=False)
        assert refused.returncode == 2 and "must be 0 or 1" in refused.stderr


def check_launcher(launcher, python, scratch, ranks, depth, choice):
    """Each task dumps a process of its own, as on a host of its own."""
    with Host("node17") as host:
        targets = [host.start(python.path, "-S", TARGETS / "long_dump.py", str(depth), f"rank-{rank}")
                   for rank in range(ranks)]
        for rank, target in enumerate(targets):
            (scratch / f"pid-{rank}").write_text(target.greeting)

        def look():
            return host.run(PSTACK, *AS_JSON, *(target.greeting for target in targets)).stdout.splitlines()
        wait_until(lambda: all('"syscall": "read"' in line for line in look()), "all wait for their input")
        expected = frames_of(map(json.loads, look()))
        task = f'rank=$OMPI_COMM_WORLD_RANK$PMI_RANK$1; exec {PSTACK} {" ".join(AS_JSON)} {choice}'
        result = host.run("env", "-C", scratch, f"TMPDIR={scratch}", *launcher, "sh", "-c", task,
                          *["sh", "%n"] * ("pdsh" in launcher), input="", check=False)
    dumps = read_cleanly(result.stdout)
    assert len(dumps) == ranks and frames_of(dumps) == expected
    return result


BY_MATCH = '--match "long_dump.py [0-9]+ rank-$rank$"'
BY_ID = '$(cat pid-$rank)'


@pytest.mark.needs("root", "mpirun.openmpi")
def test_open_mpi_loses_nothing_though_a_task_finds_no_process(system_python, tmp_path):
    result = check_launcher([*OPEN_MPI, "-n", 9], system_python, tmp_path, 8, 600, BY_MATCH)
    assert result.returncode == 0 and "found no Python process" in result.stderr


@pytest.mark.slow
@pytest.mark.needs("root", "mpirun.openmpi", "mpirun.mpich", "pdsh")
@pytest.mark.parametrize("launcher, choice", [
    ([*OPEN_MPI, "--tag-output", "--timestamp-output", "-n", 4], BY_MATCH),
    ([*OPEN_MPI, "--tag-output", "-n", 4], BY_ID),
    (["mpirun.mpich", "-n", 4], BY_MATCH),
    (["mpirun.mpich", "-prepend-rank", "-n", 4], BY_ID),
    ([ADVICE, "pdsh", "-R", "exec", "-w", "node[0-3]"], BY_MATCH)],
    ids=["Open MPI", "by id", "MPICH", "MPICH by id", "pdsh"])
def test_other_launchers_and_their_tags(system_python, tmp_path, launcher, choice):
    check_launcher(launcher, system_python, tmp_path, 4, 900, choice)
