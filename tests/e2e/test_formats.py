"""Each format of profile, opened by the program that it is meant for."""

import gzip
import json
import os
import re
import xml.etree.ElementTree as ElementTree

import pytest

import matrix
from harness import SAMPLER, SCRATCH, TARGETS, line_of, main_thread, run
from odd_names import NAME, PATH, SHOWN_NAME, SHOWN_PATH


def record(target, path, *options):
    run(SAMPLER, "-p", target.pid, "-d", 0.6, "-r", 500, "--mode", "wall", "-o", path, "--stats", f"{path}.stats",
        *options)
    return json.loads(path.with_name(f"{path.name}.stats").read_text())["samples"]


@pytest.fixture
def mixture(system_python):
    with system_python.start("work.py", "mixture") as target:
        yield target.wait_until_spinning()


@pytest.fixture
def odd_names(system_python):
    with system_python.start("names.py", json.dumps({"thread": NAME, "frames": [[NAME, PATH]]})) as target:
        yield target.wait_until_blocked()


def pprof(*arguments):
    return run(matrix.GO, "tool", "pprof", *arguments,
               env={**os.environ, **matrix.GO_ENVIRONMENT, "PPROF_TMPDIR": str(SCRATCH)}).stdout


@pytest.mark.needs("pprof", "readelf")
def test_pprof(system_python, tmp_path):
    path = tmp_path / "out.pprof"
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        samples = record(target, path)
    top = pprof("-top", "-lines", "-sample_index=samples", path)
    assert f"of {samples} total" in top and f"File: {system_python.path.resolve().name}" in top
    assert re.search(r"% +spin_forever .*native.c:\d+\n", top)
    assert f"100%  produce {TARGETS}/chain.py:{line_of('chain.py', 'line: produce')}\n" in top
    traces = pprof("-traces", path)
    assert re.search(rf"pid: +{target.pid}\n +tid: +{target.pid}\n +thread: +\S+\n", traces)
    assert re.search(r"spin_forever\n(.*\n)+ +callback\n +through_c\n +native_call\n +outer\n +<module>\n", traces)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", system_python.extension()).stdout)[1]
    assert f"{system_python.extension()} {build_id} [FN]" in pprof("-raw", path)


@pytest.mark.needs("pprof")
def test_odd_names_in_pprof(odd_names, tmp_path):
    record(odd_names, tmp_path / "out.pb.gz")
    traces = pprof("-traces", tmp_path / "out.pb.gz")
    assert traces.count(SHOWN_NAME) == 2 and b"\x1b[" not in gzip.decompress((tmp_path / "out.pb.gz").read_bytes())


@pytest.mark.needs("flamegraph.pl")
def test_folded_in_flamegraph_pl(mixture, tmp_path):
    samples = record(mixture, tmp_path / "out.folded", "--threads")
    drawn = run("perl", matrix.FLAMEGRAPH_PL, tmp_path / "out.folded")
    assert drawn.stderr == "" and f"all ({samples:,} samples" in drawn.stdout and "in_library (" in drawn.stdout


def test_svg(mixture, odd_names, tmp_path):
    def boxes(target):
        run(SAMPLER, "-p", target.pid, "-d", 0.5, "--mode", "wall", "-f", "flamegraph", "-o", tmp_path / "out.svg")
        tree = ElementTree.parse(tmp_path / "out.svg")
        assert {node.tag.split("}")[1] for node in tree.iter()} == {"svg", "style", "rect", "text", "g", "title"}
        return {tuple(group[0].text.split("\n")[:2]): group[1].attrib for group in tree.findall("{*}g")}
    found = boxes(mixture)
    parent, child = (found[name, str(TARGETS / "work.py")] for name in ("mixture", "in_library"))
    assert float(parent["width"]) == pytest.approx(590, abs=1) and float(child["width"]) < float(parent["width"])
    assert int(child["y"]) > int(parent["y"])
    assert (SHOWN_NAME, SHOWN_PATH) in boxes(odd_names)


def test_native_lines_in_speedscope(system_python, tmp_path):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        run(SAMPLER, "-p", target.pid, "-d", 0.2, "--mode", "wall", "-o", tmp_path / "out.json")
        raw = run(SAMPLER, "-p", target.pid, "-d", 0.2, "--mode", "wall", "-f", "speedscope", "--raw-names").stdout
        (call,) = [frame for frame in main_thread(target)["frames"] if frame.get("function") == "through_c"]
    assert {"name": "through_c", "file": "native.so"} in json.loads(raw)["shared"]["frames"]
    frames = json.loads((tmp_path / "out.json").read_text())["shared"]["frames"]
    assert {"name": "through_c", "file": str(TARGETS / "native.c"), "line": call["line"]} in frames
    assert {"name": "outer", "file": str(TARGETS / "chain.py"), "line": line_of("chain.py", "line: outer")} in frames
