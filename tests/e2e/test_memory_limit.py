"""poorman-sample when its own memory runs out, under real limits."""

import gzip
import json
import re
import resource
import signal
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from harness import (PSTACK, SAMPLER, TARGETS, TIMEOUT, Target, functions, parse_folded, run, start_sampler, ticks_of,
                     wait_until)
from pprof_file import read_varint
from terminal import Terminal

MESSAGE = r"memory ran out after \d+\.\d s, so the profile covers only the time until then"
OPTIONS = "--mode", "wall", "-r", 4000
# The sampler starts in well under these, and fills them within seconds.
LIMITS = {"data": f"--data={32 << 20}", "addresses": f"--as={48 << 20}"}
RESOURCES = {"VmData": resource.RLIMIT_DATA, "VmSize": resource.RLIMIT_AS}
# The profile of so many stacks needs more than the reserve has at first.
TICKS_BEFORE_LOWERING = 8000
SHOW_CURSOR = b"\x1b[?25h"

pytestmark = pytest.mark.needs("prlimit")


@pytest.fixture
def new_stacks(system_python):
    with Target(system_python.path, TARGETS / "new_stacks.py") as target:
        yield target


def protobuf_fields(data, wanted):
    """The contents of each field of that number. Every field must be a number, or have a length that fits."""
    at = 0
    while at < len(data):
        key, at = read_varint(data, at)
        value, at = read_varint(data, at)
        if key & 7:
            value, at = data[at:at + value], at + value
        assert at <= len(data)
        if key >> 3 == wanted:
            yield value


def samples_in_pprof(path):
    sample_field = values_field = 2
    return sum(read_varint(next(protobuf_fields(sample, values_field)), 0)[0]
               for sample in protobuf_fields(gzip.decompress(path.read_bytes()), sample_field))


def samples_in_report(path):
    assert re.search(rf"(?s)Warning: {MESSAGE}.*% of samples:\n.* +function\n.* py +descend ", path.read_text())
    return int(re.search(r"(\d+) samples in", path.read_text())[1])


def samples_in_folded(path):
    stacks = parse_folded(path.read_text())
    assert sum(count for stack, count in stacks.items() if "descend" in functions(stack)) > sum(stacks.values()) / 2
    return sum(stacks.values())


def samples_in_page(path):
    data = json.loads(re.fullmatch(r'(?s).*"application/json">(.*?)</script>.*</script>\n', path.read_text())[1])
    assert re.fullmatch(MESSAGE, data["warnings"][0])
    return sum(thread["count"] for thread in data["threads"])


def samples_in_picture(path):
    texts = "\n".join(ElementTree.parse(path).getroot().itertext())
    assert "descend" in texts
    return int(re.search(r"(\d+) samples in", texts)[1])


def samples_in_speedscope(path):
    document = json.loads(path.read_text())
    gap = document["shared"]["frames"].index({"name": "<not sampled>"})
    return round(OPTIONS[-1] * sum(weight for thread in document["profiles"]
                                   for stack, weight in zip(thread["samples"], thread["weights"])
                                   if stack and gap not in stack))


READERS = {"txt": samples_in_report, "folded": samples_in_folded, "html": samples_in_page, "svg": samples_in_picture,
           "json": samples_in_speedscope, "pprof": samples_in_pprof}


def check_files(directory, ending):
    """The profile holds every sample that --stats counts, and no temporary file is left."""
    stats = json.loads((directory / "stats").read_text())
    assert READERS[ending](directory / f"out.{ending}") == stats["samples"] > 100
    assert {path.name for path in directory.iterdir()} == {"stats", f"out.{ending}"}


def outputs(directory, ending):
    return "-o", directory / f"out.{ending}", "--stats", directory / "stats"


@pytest.mark.parametrize("limit, ending", [*(("data", ending) for ending in READERS), ("addresses", "folded")])
@pytest.mark.slow
def test_running_out_writes_every_format(new_stacks, tmp_path, limit, ending):
    result = run("prlimit", LIMITS[limit], SAMPLER, "-p", new_stacks.pid, *OPTIONS, *outputs(tmp_path, ending),
                 check=False)
    assert result.returncode == 1 and re.search(MESSAGE, result.stderr), result.stderr
    check_files(tmp_path, ending)
    assert new_stacks.ask() == "unharmed"


def lower_limit(sampler, key, share_of_use):
    in_use = int(re.search(rf"{key}:\s*(\d+) kB", Path(f"/proc/{sampler.pid}/status").read_text())[1]) << 10
    resource.prlimit(sampler.pid, RESOURCES[key], (int(in_use * share_of_use),) * 2)


def test_running_out_writes_a_whole_trace(new_stacks, tmp_path):
    result = run("prlimit", LIMITS["data"], SAMPLER, "-p", new_stacks.pid, *OPTIONS, "-o", tmp_path / "out.trace",
                 check=False)
    assert result.returncode == 1 and re.search(MESSAGE, result.stderr), result.stderr
    events = json.loads((tmp_path / "out.trace").read_text())["traceEvents"]
    assert re.fullmatch(MESSAGE, events[0]["args"]["warnings"][0]) and "descend" in {event["name"] for event in events}


@pytest.mark.parametrize("key, share_of_use", [("VmSize", 1), ("VmSize", 0.01), ("VmData", 0.01)])
@pytest.mark.slowest
@pytest.mark.needs("a real CPU's speed")
def test_running_out_under_a_limit_that_is_lowered(new_stacks, tmp_path, key, share_of_use):
    with start_sampler(new_stacks, *OPTIONS, *outputs(tmp_path, "folded")) as sampler:
        wait_until(lambda: ticks_of(sampler) > TICKS_BEFORE_LOWERING, "it has samples")
        lower_limit(sampler, key, share_of_use)
        errors = sampler.communicate(timeout=TIMEOUT)[1]
    assert sampler.returncode == 1 and re.search(MESSAGE, errors), errors
    check_files(tmp_path, "folded")


def test_lines_are_read_under_a_limit_that_is_lowered(system_python):
    """Reading a table of lines needs more stack than the main thread starts with."""
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        with start_sampler(target, "--mode", "wall", "-f", "folded") as sampler:
            wait_until(lambda: ticks_of(sampler) > 200, "it has samples")
            lower_limit(sampler, "VmSize", 0.01)
            sampler.send_signal(signal.SIGINT)
            output, errors = sampler.communicate(timeout=TIMEOUT)
    assert sampler.returncode == (1 if re.search(MESSAGE, errors) else 0), errors
    assert any("spin_forever" in stack for stack in parse_folded(output))


def test_running_out_in_the_library_for_a_descendant(system_python, tmp_path):
    """The children sleep, so they add handles and no stacks."""
    script = ("import os\n"
              "os.write(1, b'ready\\n'); os.read(0, 1)\n"
              "for _ in range(200): os.posix_spawnp('cat', ['cat'], os.environ)\n"
              "os.write(1, b'started\\n'); os.wait()")
    with Target(system_python.path, "-c", script) as target:
        with start_sampler(target, "--subprocesses", "-r", 100, *outputs(tmp_path, "json")) as sampler:
            wait_until(lambda: ticks_of(sampler) > 10, "it ticks")
            lower_limit(sampler, "VmData", 1)
            target.ask()
            errors = sampler.communicate(timeout=TIMEOUT)[1]
    assert sampler.returncode == 1 and re.search(MESSAGE, errors), errors
    assert re.match(rf"Process {target.pid} and \d+ more", json.loads((tmp_path / "out.json").read_text())["name"])
    assert json.loads((tmp_path / "stats").read_text())["ticks"] > 0


def test_running_out_writes_the_last_file_of_a_rotation(new_stacks, tmp_path):
    result = run("prlimit", LIMITS["data"], SAMPLER, "-p", new_stacks.pid, *OPTIONS, "--rotate", 3600,
                 "-o", tmp_path / "%s.folded", "--stats", tmp_path / "stats", check=False)
    assert result.returncode == 1 and re.search(MESSAGE, result.stderr), result.stderr
    (path,) = tmp_path.glob("*.folded")
    assert samples_in_folded(path) == json.loads((tmp_path / "stats").read_text())["samples"]


@pytest.mark.parametrize("own_status, status", [(0, 1), (7, 7)])
def test_running_out_leaves_a_command_running(system_python, tmp_path, own_status, status):
    command = SAMPLER, *OPTIONS, *outputs(tmp_path, "pprof"), "--", system_python.path, TARGETS / "new_stacks.py"
    with Target("prlimit", LIMITS["data"], *map(str, command)) as sampler:
        wait_until((tmp_path / "out.pprof").exists, "the profile is written")
        check_files(tmp_path, "pprof")
        assert sampler.ask(own_status) == "unharmed"
        assert sampler.process.wait(TIMEOUT) == status


def test_running_out_restores_the_terminal(new_stacks, tmp_path):
    with Terminal("prlimit", LIMITS["data"], SAMPLER, "-p", new_stacks.pid, "--top", *OPTIONS,
                  *outputs(tmp_path, "html"), columns=120) as terminal:
        assert terminal.wait_for_exit() == 1
        assert terminal.settings() == terminal.first_settings
        after_the_view = terminal.raw.rpartition(SHOW_CURSOR)[2].decode()
        assert b"samples shown" in terminal.raw and re.search(MESSAGE, after_the_view)
    check_files(tmp_path, "html")


def test_a_limit_that_is_not_reached_changes_nothing(system_python, tmp_path):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        result = run("prlimit", LIMITS["data"], SAMPLER, "-p", target.pid, "-d", 0.3, "--mode", "wall", "-f", "folded")
    assert "memory" not in result.stderr + result.stdout and "spin_forever" in result.stdout


def test_saved_dump_whose_tree_does_not_fit():
    text = '{"schema": 1, "pid": 70, "threads": [' + ", ".join(['{"key": 1}'] * 200_000) + "]}\n"
    result = run("prlimit", LIMITS["addresses"], PSTACK, "--from", "-", input=text, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (1, "", "pstack-mixed: out of memory\n")
