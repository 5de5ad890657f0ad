"""Today's build offers all that release 0.1.0 did, and may offer more. tests/released/0.1.0 records that release."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest

import matrix
from harness import (BUILD, CPU, PSTACK, SAMPLER, SCRATCH, SOURCE, TARGETS, Target, build, dump, dumping_core_in,
                     parse_folded, run, run_gdb, sample, start_hang, wait_for_core, wait_for_dump, wait_until)
from header import read_header

RELEASED = SOURCE / "tests/released/0.1.0"
INTERFACE = json.loads((RELEASED / "interface.json").read_text())
KEYS = json.loads((RELEASED / "keys.json").read_text())
HEADER = SOURCE / "remote/mixedframes.h"
SONAME = "libmixedframes.so.0"
ALLOCATED_BY_CALLERS = ["mf_host", "mf_host_registers", "mf_host_thread"]
NO_SUCH_PID = 1 << 22  # the kernel's PID_MAX_LIMIT
EXIT_FAILURE, EXIT_USAGE = 1, 2
VFORK_CALL = "vfork" if CPU == "x86_64" else "clone"
# On Arm, only Debian's PyPy is tested.
PYPY = "pypy-3.9" if CPU == "x86_64" else "pypy-system"
EVERYTHING = ["--locals", "--tasks", "--source"]


def part_of(today, released):
    return {key: today.get(key) for key in released}


@pytest.fixture
def app(system_python):
    with Target(system_python.path, RELEASED / "app.py") as target:
        yield target.wait_until_blocked()


@pytest.mark.needs("sha256sum")
def test_record_of_the_release_is_intact():
    checked = run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=RELEASED).stdout
    assert {line.split(":")[0] for line in checked.splitlines()} == {
        path.name for path in RELEASED.iterdir()} - {"SHA256SUMS", "README.md"}


# The library.

def released_header(directory):
    """The release was for x86-64 alone. Arm's header differs from it in the room for registers, and in nothing else."""
    text = (RELEASED / "mixedframes.h").read_text()
    if CPU == "aarch64":
        text = text.replace("uint64_t value[17];", "uint64_t value[33];").replace("uint32_t known;", "uint64_t known;")
    (directory / "mixedframes.h").write_text(text)
    return directory / "mixedframes.h"


@pytest.mark.needs("clang")
def test_header(tmp_path):
    released, today = read_header(released_header(tmp_path)), read_header(HEADER)
    assert set(released.functions) == set((RELEASED / "symbols.txt").read_text().split())
    assert part_of(today.functions, released.functions) == released.functions
    assert part_of(today.constants, released.constants) == released.constants
    assert part_of(today.fields, released.fields) == released.fields
    assert part_of(today.sizes, ALLOCATED_BY_CALLERS) == part_of(released.sizes, ALLOCATED_BY_CALLERS)
    # A field that fits into padding changes no size, but old callers would leave it unset.
    assert not [(struct, name) for struct, name in today.fields.keys() - released.fields.keys()
                if struct in ALLOCATED_BY_CALLERS]


@pytest.mark.needs("nm", "readelf")
def test_shared_library():
    library = BUILD / "lib/libmixedframes.so"
    exported = run("nm", "-D", "--defined-only", "-j", library).stdout.split()
    assert not set((RELEASED / "symbols.txt").read_text().split()) - set(exported)
    assert re.findall(r"\(SONAME\).*\[(.*)\]", run("readelf", "-d", library).stdout) == [SONAME]


# The command lines.

def test_options():
    def reaches_version(program, *options):
        """Options are parsed in order, so --version is obeyed unless an earlier option is refused or swallows it."""
        result = run(BUILD / "bin" / program, *options, "--version", check=False)
        return result.returncode == 0 and result.stdout.startswith(f"{program} (mixedframes) ")

    for program, options in INTERFACE["programs"].items():
        assert reaches_version(program) and not reaches_version(program, "--no-such-option")
        for option in "-h", "--help":
            assert run(BUILD / "bin" / program, option).stdout.startswith(f"Usage: {program} ")
        for option in options["flags"]:
            assert reaches_version(program, option), (program, option)
        for option, value in options["with_value"].items():
            joined = f"{option}={value}" if option.startswith("--") else option + value
            assert reaches_version(program, joined) and not reaches_version(program, option), (program, option)


def test_abbreviations():
    """Each start of an option that no other option of the release had is still taken for that option."""
    def outcome(program, *words):
        result = run(BUILD / "bin" / program, *words, check=False)
        return result.returncode, result.stdout, result.stderr

    for program, options in INTERFACE["programs"].items():
        values = {option: "" for option in [*options["flags"], "--help", "--version"] if "=" not in option}
        values.update({option: f"={value}" for option, value in options["with_value"].items()})
        for option, value in values.items():
            starts = [option[:length] for length in range(len("--x"), len(option))
                      if sum(other.startswith(option[:length]) for other in values) == 1]
            if option in ("--help", "--version"):
                assert {outcome(program, start) for start in starts} == {outcome(program, option)}
            else:
                assert outcome(program, *[start + value for start in starts], "--version")[0] == 0, (program, option)
        # --all-python begins alike, and would not be refused.
        for start in "--a", "--all-":
            assert "--all-frames exclude" in outcome(program, start, "--python-only", "--match=^$")[2]


def test_exit_statuses(tmp_path):
    for status, *command in [
            (EXIT_USAGE, PSTACK), (EXIT_USAGE, PSTACK, "--no-such-option"), (EXIT_USAGE, PSTACK, "no-id"),
            (EXIT_USAGE, SAMPLER), (EXIT_USAGE, SAMPLER, "--no-such-option"), (EXIT_USAGE, SAMPLER, "-p", "no-id"),
            (EXIT_FAILURE, PSTACK, NO_SUCH_PID), (EXIT_FAILURE, PSTACK, "--core", tmp_path / "absent"),
            (EXIT_FAILURE, SAMPLER, "-p", NO_SUCH_PID),
            (0, SAMPLER, "--", "sh", "-c", "exit 0"), (7, SAMPLER, "--", "sh", "-c", "exit 7")]:
        assert run(*command, check=False).returncode == status, command


def record(target, path, *options):
    """On a busy machine a short recording can end before its first sample."""
    def has_samples():
        stats = Path(f"{path}.stats")
        run(SAMPLER, "-p", target.pid, "-d", 0.05, "--mode", "wall", "-o", path, "--stats", stats, *options)
        return json.loads(stats.read_text())["samples"] >= len(target.tids())
    wait_until(has_samples, "a recording has a sample of each thread")
    return path


def kind_of_profile(path):
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = b"gzip: " + gzip.decompress(content)
    signs = {"pprof": rb"gzip: .*nanoseconds", "page": rb"<!doctype html>", "picture": rb"(<\?xml[^>]*>\s*)?<svg",
             "speedscope": rb"\{.*speedscope\.app", "folded": rb"([^\n]+;[^\n]+ \d+\n)+\Z", "report": rb"Process \d+"}
    return next((kind for kind, sign in signs.items() if re.match(sign, content, re.S | re.I)), None)


def test_formats_endings_and_modes(app, tmp_path):
    def kind_written(name, *options):
        return kind_of_profile(record(app, tmp_path / name, "--python-only", *options))
    assert {name: kind_written(name, "-f", name) for name in INTERFACE["formats"]} == INTERFACE["formats"]
    assert {ending: kind_written(f"out{ending}") for ending in INTERFACE["endings"]} == INTERFACE["endings"]
    for mode in INTERFACE["modes"]:
        assert f"mode {mode}" in run(SAMPLER, "-p", app.pid, "-d", 0.01, "--mode", mode).stdout


def test_saved_dump_is_read():
    saved = RELEASED / "dump.json"
    again = json.loads(run(PSTACK, "--json", "--from", saved).stdout)
    for wait in (thread["waits_for"] for thread in again["threads"]):
        assert wait.pop("text") == "waits for " + wait["descriptors"][0].pop("text")
    assert again == json.loads(saved.read_text())
    result = run(PSTACK, *EVERYTHING, "--from", saved)
    assert result.stdout.startswith("Process 14916: /usr/bin/python3 /tmp/app/app.py  (CPython 3.11.2)\n")
    assert re.search(r'(?s)c   qsort_r .*py  sort .*\| ctypes.CDLL.*count = 2\n.*Task "server".*port = 8080\n',
                     result.stdout) and not result.stderr


def test_saved_waits_are_worded_as_the_release_did():
    """Its JSON said neither whether a socket listens, nor what a peer is called."""
    hangs = RELEASED.with_name("0.1.0-hangs")
    expected = re.sub(r"(?m) \(\w+\)$", "", (hangs / "headings.txt").read_text()).replace("listening on", "at")
    text = run(PSTACK, "--no-group", "--from", hangs / "dumps.json").stdout
    assert re.findall(r"(?m)^(?:Thread|Deadlock|A garbage|  thread|    fd).*", text) == expected.splitlines()


def test_shell_commands(app):
    def complaints(*commands):
        """The shell's own, without the advice of the sampler that `sample` runs."""
        return re.findall(r"^pstack-mixed: .*", run(PSTACK, "-i", app.pid, input="\n".join(commands)).stderr, re.M)
    (unknown,) = complaints("no-such-command")
    assert complaints(*INTERFACE["shell"], "no-such-command") == [unknown]
    for command in INTERFACE["shell_exits"]:
        assert not complaints(command, "no-such-command")


# JSON.

def facts_about(value, path=""):
    """In the notation of keys.json."""
    is_address = isinstance(value, str) and re.fullmatch("0x[0-9a-f]+", value)
    facts = {f"{path}: {'address' if is_address else type(value).__name__}"}
    if isinstance(value, dict):
        for key, member in value.items():
            facts |= facts_about(member, f"{path}.{'*' if path.endswith('.locals') else key}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            facts |= facts_about(item, f"{path}[]")
    else:
        facts.add(f"{path} = {value}")
    return facts


def types_in(facts):
    return {match.groups() for fact in facts if (match := re.fullmatch(r"(\S+): (\w+)", fact))}


def check_keys(document, wanted, released):
    """The document has the facts in `wanted`, and no key in `released` has a value of another type anywhere."""
    facts = facts_about(document)
    assert not set(wanted) - facts
    types = dict(types_in(released))
    assert not [(path, kind) for path, kind in types_in(facts) if types.get(path, kind) != kind]


class Scenes:
    """Each method that keys.json names gives a dump of a real target."""

    def __init__(self, load_python, directory):
        self.load_python = load_python
        self.python = load_python("system")
        self.directory = directory

    def hang(self, *arguments):
        with start_hang(self.python, *arguments) as target:
            return dump(target.wait_until_blocked())

    def native(self, way, how, *flags):
        return Target(build("stacks", "stacks.c", "-g", "-pthread", *flags), way, how)

    def hazard(self, name):
        return Target(build("hazards", "hazards.c", "-pthread"), name)

    def app(self):
        with Target(self.python.path, RELEASED / "app.py") as target:
            return dump(target.wait_until_blocked(), *EVERYTHING)

    def greenlets(self):
        with self.python.start("servers.py", "gevent", 1) as target:
            return dump(target.wait_until_blocked(), "--tasks")

    def descriptors(self):
        return self.hang("descriptors", self.directory)

    def gil_and_mutex(self):
        with start_hang(self.python, "gil_and_mutex") as target:
            return wait_for_dump(target, lambda process: process["deadlocks"])

    def python_locks(self):
        return self.hang("python_locks")

    def abandoned_mutex(self):
        with start_hang(self.python, "own_and_abandoned_mutex") as target:
            wait_until(lambda: target.facts.ended not in target.tids(), "the owner has ended")
            return dump(target.wait_until_blocked())

    def timed_cycle(self):
        return self.hang("timed_cycle")

    def collection(self):
        return self.hang("collection")

    def signal_handler(self):
        with self.native("signal", "spin") as target:
            return dump(target.wait_until_spinning())

    def stopped(self):
        with self.native("plain", "spin") as target:
            return dump(target.stop())

    def zombie_leader(self):
        with self.hazard("zombie-leader") as target:
            wait_until(lambda: target.status("State") == "Z", "the main thread ends")
            return dump(target)

    def vfork(self):
        with self.hazard("vfork") as target:
            return wait_for_dump(target, lambda process: process["threads"][0].get("syscall") == VFORK_CALL)

    def large_frame(self):
        flags = "-fno-omit-frame-pointer", "-fstack-clash-protection", "-DLOCALS_SIZE=count*100"
        with self.native("plain", "epoll_wait", *flags) as target:
            return dump(target.wait_until_blocked())

    def generated_code(self):
        with self.hazard("generated") as target:
            return dump(target.wait_until_spinning())

    def pypy(self):
        with self.load_python(PYPY).start("pypy_workloads.py", "hot", path=TARGETS) as target:
            return wait_for_dump(target, lambda process: any(
                "line_approximate" in frame for frame in process["threads"][0]["frames"]))

    def core(self):
        with self.python.start("crash.py", 0, wrapper=dumping_core_in(self.directory)) as target:
            target.process.stdin.write(b"\n")
            return json.loads(run(PSTACK, "--json", "--core", wait_for_core(target, self.directory)).stdout)


# On Arm the C library saves the frame pointer, so nothing about a large frame is guessed.
SCENE_MARKS = {"core": pytest.mark.kernel_cores, "large_frame": pytest.mark.cpu("x86_64")}


@pytest.mark.parametrize("scene", [pytest.param(name, marks=SCENE_MARKS.get(name, ())) for name in KEYS["dump"]])
def test_keys_of_a_dump(scene, load_python, tmp_path):
    process = getattr(Scenes(load_python, tmp_path), scene)()
    check_keys(process, KEYS["dump"][scene], sum(KEYS["dump"].values(), []))
    kinds = {frame["kind"] for thread in process["threads"] for frame in thread["frames"]}
    assert kinds <= {"native", "python", "jit", "gap"}, "readers rely on there being no other kind of frame"


def test_keys_of_the_statistics():
    def with_samples():
        stats = sample(target, seconds=0.1).stats
        return stats["samples"] and stats
    with Target(build("hazards", "hazards.c", "-pthread"), "generated").wait_until_spinning() as target:
        check_keys(wait_until(with_samples, "a recording has samples"), KEYS["stats"], KEYS["stats"])


# Saved files. Frames outside app.py are hardly compared, since they depend on the machine's Python and libc.

def test_dump_is_like_the_saved_one(app):
    def outline(process):
        return [(owner["name"], [(frame["function"], frame["line"], frame["source"], frame.get("arguments"))
                                 for frame in owner["frames"] if frame.get("file", "").endswith("/app.py")])
                for owner in process["threads"] + process["tasks"]]
    saved, today = json.loads((RELEASED / "dump.json").read_text()), dump(app, *EVERYTHING)
    assert types_in(facts_about(saved)) <= types_in(facts_about(today))
    assert [name for name, frames in outline(saved) if frames] == ["MainThread", "sorter", "server"]
    assert outline(today) == outline(saved)


def test_folded_profile_is_like_the_saved_one(app, tmp_path):
    def outline(path):
        return {(tuple(match.groups() for frame in stack
                       if (match := re.fullmatch(r"(\S+) \((?:[^(]*/)?app\.py:(\d+)\)", frame))),
                 any("qsort" in frame for frame in stack)) for stack in parse_folded(path.read_text())}
    saved = outline(RELEASED / "profile.folded")
    assert saved == {((("<module>", "25"),), False), ((("sort", "16"), ("compare", "10")), True)}
    assert outline(record(app, tmp_path / "today.folded")) == saved


@pytest.mark.needs("pprof")
def test_pprof_profile_is_like_the_saved_one(app, tmp_path):
    def outline(path):
        text = run(matrix.GO, "tool", "pprof", "-raw", path,
                   env={**os.environ, **matrix.GO_ENVIRONMENT, "PPROF_TMPDIR": str(SCRATCH)}).stdout
        return {"period": re.findall(r"^Period(?:Type)?: (.*)", text, re.M),
                "values": re.search(r"^Samples:\n(.*)", text, re.M)[1].split(),
                "labels": re.findall(r"\b(\w+):\[", text),
                "threads": re.findall(r"\bthread:\[(.*?)\]", text),
                "lines": re.findall(r" (\S+) \S*\bapp\.py:(\d+)", text),
                "files with a build id": re.findall(r"/(libc|python)[^/ ]* [0-9a-f]+ \[FN\]", text)}
    saved, today = outline(RELEASED / "profile.pprof"), outline(record(app, tmp_path / "today.pprof"))
    for part, items in saved.items():
        assert items and set(items) <= set(today[part]), part
    assert today["values"][:len(saved["values"])] == saved["values"], "readers pick a value by its index"


# GDB.

def test_gdb_commands(gdb, app):
    for (command, expected), output in zip(INTERFACE["gdb"].items(), run_gdb(gdb, ["-p", app.pid], *INTERFACE["gdb"])):
        assert expected in output if expected else not output, (command, output)


@pytest.mark.needs("clang")
def test_plugins_bindings_agree_with_the_header(gdb):
    (output,) = run_gdb(gdb, [], f"source {SOURCE}/tests/tools/plugin_bindings.py")
    bindings, header = json.loads(output), read_header(HEADER)
    assert bindings["soname"] == SONAME and all(bindings.values())
    assert bindings["constants"] == part_of(header.constants, bindings["constants"])
    assert part_of(bindings["sizes"], ALLOCATED_BY_CALLERS) == part_of(header.sizes, ALLOCATED_BY_CALLERS)
    for struct, name, offset, size, pattern in bindings["fields"]:
        field = header.fields[struct, name]
        assert (offset, size) == (field.offset, field.size) and re.fullmatch(pattern, field.type), (struct, name)
    for name, pattern in bindings["functions"].items():
        assert re.fullmatch(pattern, header.functions[name]), name
