"""Each format of profile, opened by the program that it is meant for."""

import gzip
import json
import os
import re
import xml.etree.ElementTree as ElementTree

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select

import matrix
from harness import SAMPLER, SCRATCH, TARGETS, line_of, main_thread, run

ROW = 19
NAME, PATH = "</script><img src=x onerror=alert(1)>;\"'&\n\x1b[31m\uffff", "/<!--<script>\udcff.py"
SHOWN_NAME = NAME.replace("\n", r"\x0a").replace("\x1b", r"\x1b").replace("\uffff", r"\xef\xbf\xbf")
SHOWN_PATH = r"/<!--<script>\xff.py"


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


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "no-first-run", "disable-background-networking", "disable-component-update",
                 "disable-sync", "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND", "window-size=1200,800",
                 f"user-data-dir={tmp_path_factory.mktemp('browser')}", *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    service = webdriver.chrome.service.Service("chromedriver")
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())

    def __getitem__(self, name):
        return self.browser.find_element(By.ID, name)

    def point(self, row, share=0.001):
        """Moves to that share of the graph's width, and gives what the page says of the frame there."""
        size = self["graph"].size
        webdriver.ActionChains(self.browser, duration=0).move_to_element_with_offset(
            self["graph"], int((share - 0.5) * size["width"]) + 1,
            int((row + 0.5) * ROW - size["height"] / 2)).perform()
        return self["detail"].text

    def click(self, row, share=0.001):
        self.point(row, share)
        webdriver.ActionChains(self.browser).click().perform()

    def colour(self, row):
        return self.browser.execute_script(
            f"return [...arguments[0].getContext('2d').getImageData(1, {row * ROW + 1}, 1, 1).data]", self["graph"])

    def assert_no_errors(self):
        assert not [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]
        assert self.browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.mark.needs("chromedriver")
def test_page(browser, mixture, tmp_path):
    samples = record(mixture, tmp_path / "out.html")
    page = Page(browser, tmp_path / "out.html")
    assert page["detail"].text.startswith(f"all: 100.0% ({samples} samples")
    assert {"Python", "Native library"} <= set(page["legend"].text.split("\n"))
    threads = Select(page["thread"])
    threads.select_by_index(next(i for i, option in enumerate(threads.options) if "MainThread" in option.text))
    assert page.point(2).startswith("mixture: 100.0%")

    wider, narrower = page.point(3), page.point(3, 0.9)
    assert {wider.split(":")[0], narrower.split(":")[0]} == {"in_python", "in_library"}
    page.click(3, 0.9)
    assert page.point(3) == narrower
    page["reset"].click()
    assert page.point(3) == wider

    plain = page.colour(3)
    page["search"].send_keys(wider.split(":")[0].upper())
    assert page["matches"].text == f"{wider.split()[1]} of samples match" and page.colour(3) != plain
    page["search"].send_keys("(")
    assert page["matches"].text == "No match" and page.colour(3) == plain

    page["invert"].click()
    assert not all(page.point(1, share / 10).startswith(("in_", "mixture")) for share in range(10))
    page["python-only"].click()
    assert page.point(1).split(",")[0] == wider.split(",")[0]
    page["lines"].click()
    assert re.match(r"in_\w+:\d+: ", page.point(1))
    light = page.colour(1)
    page["dark"].click()
    assert sum(page.colour(1)) < sum(light)
    page.assert_no_errors()


@pytest.mark.needs("chromedriver")
def test_odd_names_on_the_page(browser, odd_names, tmp_path):
    record(odd_names, tmp_path / "out.html")
    page = Page(browser, tmp_path / "out.html")
    assert page.point(2).startswith(SHOWN_NAME) and SHOWN_PATH in page["place"].text
    assert SHOWN_NAME in Select(page["thread"]).options[1].text
    assert not browser.find_elements(By.TAG_NAME, "img")
    page.assert_no_errors()


@pytest.mark.needs("chromedriver")
def test_empty_page(browser, odd_names, tmp_path):
    run(SAMPLER, "-p", odd_names.pid, "-d", 0.3, "-o", tmp_path / "out.html")
    page = Page(browser, tmp_path / "out.html")
    assert "--mode wall" in page["warnings"].text and "(0 samples" in page["detail"].text
    page.assert_no_errors()


@pytest.mark.needs("chromedriver")
def test_native_lines_in_speedscope_and_on_the_page(browser, system_python, tmp_path):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        for name in "out.json", "out.html":
            run(SAMPLER, "-p", target.pid, "-d", 0.2, "--mode", "wall", "-o", tmp_path / name)
        raw = run(SAMPLER, "-p", target.pid, "-d", 0.2, "--mode", "wall", "-f", "speedscope", "--raw-names").stdout
        (call,) = [frame for frame in main_thread(target)["frames"] if frame.get("function") == "through_c"]
    assert {"name": "through_c", "file": "native.so"} in json.loads(raw)["shared"]["frames"]
    frames = json.loads((tmp_path / "out.json").read_text())["shared"]["frames"]
    assert {"name": "through_c", "file": str(TARGETS / "native.c"), "line": call["line"]} in frames
    assert {"name": "outer", "file": str(TARGETS / "chain.py"), "line": line_of("chain.py", "line: outer")} in frames
    page = Page(browser, tmp_path / "out.html")
    assert page.point(4).startswith("through_c: 100.0%") and "native.c" not in page["place"].text
    page["lines"].click()
    assert page.point(4).startswith(f"through_c:{call['line']}: 100.0%")
    assert page["place"].text.endswith(f"native.so  {TARGETS}/native.c:{call['line']}")
