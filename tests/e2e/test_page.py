"""The flame graph's page, in a browser. Figures that must be exact come from folded files."""

import json
import re
import signal
import time

import pytest
from selenium.webdriver import Keys

from chromium import WINDOW, Page
from harness import SAMPLER, TARGETS, Target, finish, main_thread, run, start_sampler, wait_for_ticks, wait_until
from odd_names import NAME, PATH, SHOWN_NAME, SHOWN_PATH

pytestmark = pytest.mark.needs("chromedriver")

# 1000 samples. `query` has two callers and calls itself, and `books` reaches `render` by two native paths.
SHOP = """\
main (app.py:1);books (views.py:10);query (db.py:5) 300
main (app.py:1);books (views.py:11);c_map;render (html.py:7) 150
main (app.py:1);books (views.py:11);c_sort;render (html.py:8) 100
main (app.py:1);books (views.py:11) 50
main (app.py:2);authors (views.py:20);query (db.py:6);query (db.py:5);c_recv 250
main (app.py:2);authors (views.py:21) 50
main (app.py:3);index (a/views.py:1) 60
main (app.py:3);index (b/views.py:1) 40
"""


def convert(directory, folded, *options):
    (directory / "in.folded").write_text(folded)
    run(SAMPLER, "--from", directory / "in.folded", "-o", directory / "out.html", *options)
    return directory / "out.html"


def record(target, directory, *options, seconds=0.3):
    run(SAMPLER, "-p", target.pid, "-d", seconds, "-r", 500, "--mode", "wall", "-o", directory / "out.html", *options)
    return directory / "out.html"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return convert(tmp_path_factory.mktemp("shop"), SHOP)


@pytest.fixture(autouse=True)
def has_no_errors(browser):
    yield
    assert not [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def names(page):
    """The labels of each row below the root, without the files beside them."""
    return [[text for text in row if not re.search(r"\.py\b", text)] for row in page.drawn()[1:]]


def state(page):
    """All that the user sees of a view."""
    controls = page.script("return [...document.querySelectorAll('input, select, button')]"
                           ".map(control => [control.value, control.checked, control.disabled])")
    return controls, page.drawn(), page.text("summary"), page.text("matches"), page.colour(1)


def test_link_reload_and_back(browser, shop):
    page = Page(browser, shop)
    seen = [state(page)]
    entries = page.script("return history.length")
    for action in (lambda: page.click(2), lambda: page.toggle("lines"), lambda: page["search"].send_keys("render"),
                   lambda: page.toggle("python-only"), lambda: page.toggle("dark"), lambda: page.toggle("invert")):
        action()
        assert state(page) not in seen
        seen.append(state(page))
    assert page.script("return history.length") == entries + len(seen) - 1, "typing made several entries"
    link = page.fragment()
    assert link == "search=render&python=1&invert=1&lines=1&dark=1&zoom=main@app.py/books@views.py"
    browser.refresh()
    assert state(page) == seen[-1]
    for earlier in reversed(seen[:-1]):
        page.go(-1)
        assert state(page) == earlier
    page.go(3)
    assert state(page) == seen[3]
    browser.get("about:blank")
    browser.back()
    assert state(page) == seen[3]
    assert state(Page(browser, shop, link)) == seen[-1]


def test_stale_and_hostile_addresses(browser, shop):
    page = Page(browser, shop, "zoom=main/books/%3Cimg%20src=x%3E/query")
    assert page.text("detail").startswith("books: 60.0%") and "no <img src=x> there" in page.text("notice")
    page.press(Keys.ESCAPE)
    assert page.text("notice") == page.fragment() == ""
    for fragment, notice in (("thread=7&process=__proto__", "lacks the process or thread"), ("zoom=%E0%A4%A", "no %E0"),
                             ("invert&zoom=constructor&callers=toString", "no constructor"), ("=&&zoom=//&base", ""),
                             ("zoom=@:,/" + "x/" * 5000, "stops short"), ("search=%5B%FF", "")):
        page.script("location.hash = arguments[0]", fragment)
        wait_until(lambda: notice in page.text("notice") and bool(notice) == bool(page.text("notice")), fragment[:50])
        assert page.text("detail") == "all: 100.0% (1000 samples)" and names(page)
    assert not page.script("return document.images.length")

    page = Page(browser, shop, "search=(qu%7Cery)%2B$")
    assert page.text("matches") == "No match" and "regular expression" in page.text("match-number")
    page["search"].send_keys(Keys.ENTER)
    browser.refresh()
    assert page.text("matches") == "55.0% of samples match"


def test_keyboard(browser, shop):
    page = Page(browser, shop)
    assert page.press(Keys.DOWN, Keys.DOWN).startswith("books: 60.0%")
    assert page.press(Keys.LEFT).startswith("books")
    assert page.press(Keys.DOWN, Keys.RIGHT, Keys.RIGHT).startswith("c_sort: 10.0%")
    assert page.press(Keys.RIGHT).startswith("query: 25.0%"), "did not go on under the next caller"
    assert page.press(Keys.UP, Keys.ENTER).startswith("authors: 30.0%")
    assert names(page) == [["main"], ["authors"], ["query"], ["query"], ["c_recv"]]
    assert page.press(Keys.RIGHT).startswith("authors"), "left the zoom"
    assert page.press(Keys.BACKSPACE).startswith("main") and page.fragment() == "zoom=main@app.py"
    assert page.press("/", "c_re", Keys.DOWN, Keys.ENTER).startswith("c_recv") and page.fragment().endswith("/c_recv")
    assert page.press(Keys.UP, "c").startswith("query: 55.0%") and page["invert"].is_selected()
    assert page.press(Keys.ESCAPE).startswith("all") and page.fragment() == "search=c_re&invert=1"


def test_switches_keep_the_zoom(browser, shop):
    page = Page(browser, shop)
    page.click(2)
    page.toggle("lines")
    assert names(page)[:2] == [["main:1"], ["books:10", "books:11"]]
    page.click(2, 0.9)
    page.toggle("lines")
    assert page.text("detail").startswith("books: 60.0%")
    page.toggle("python-only")
    page.click(3, 0.6)
    page.toggle("python-only")
    assert names(page) == [["main"], ["books"], ["c_map", "c_sort"], ["render", "render"]]
    page.click(3)
    page.toggle("python-only")
    assert names(page) == [["main"], ["books"], ["query", "render"]]
    page.toggle("python-only")
    assert names(page) == [["main"], ["books"], ["c_map"], ["render"]]
    page.press(Keys.ESCAPE)
    page.click(2, 0.98)
    browser.refresh()
    assert page.text("detail").startswith("index: 4.0%") and page.text("place").endswith("b/views.py")


def test_inverting_merges_a_function(browser, shop):
    page = Page(browser, shop)
    page.click(3, 0.7)
    assert page.text("detail") == "query: 25.0% (250 samples), own 0.0%"
    assert page.text("total").endswith("callers: 55.0% (550 samples), own 30.0%")
    page.toggle("invert")
    assert page.text("detail") == "query: 55.0% (550 samples)"
    assert names(page) == [["query"], ["books", "authors"], ["main", "main"]]
    page.toggle("lines")
    assert names(page) == [["query"], ["books:10", "authors:20"], ["main:1", "main:2"]]
    page.toggle("lines")
    page.toggle("invert")
    assert page.text("detail").startswith("query: 25.0%")
    page.toggle("invert")
    page.click(2)
    page.toggle("invert")
    assert page.text("detail").startswith("books: 60.0%")
    page.press(Keys.ESCAPE)
    page.toggle("invert")
    assert page.point(1) == "query: 30.0% (300 samples)" and {"c_recv", "render"} == set(names(page)[0][1:3])


def test_search(browser, shop, tmp_path):
    page = Page(browser, shop)
    plain = page.colour(3)
    assert page.press("/", "QUERY").startswith("query: 30.0%") and page.colour(3) != plain
    assert page.text("matches") == "55.0% of samples match"
    assert page.press(Keys.ENTER).startswith("query: 25.0%") and page.text("match-number").startswith("2 of 2")
    assert page.press(Keys.ENTER).startswith("query: 30.0%")
    page.click(2)
    assert page.text("matches") == "50.0% of the zoom's samples match"
    page["search"].send_keys("(")
    assert page.text("matches") == "No match in the zoom" and page.colour(3) == plain

    deep = ";".join(f"level_{number}" for number in range(200))
    page = Page(browser, convert(tmp_path, f"main;wide 99999\nmain;{deep};needle 1\n"))
    assert page.press("/", "needle").startswith("needle: 0.0% (1 sample)")
    assert page.script("return document.getElementById('view').scrollTop") > WINDOW[1]
    page.press(Keys.DOWN, Keys.ENTER)
    assert ["needle"] in page.drawn()


def test_labels_and_footer_in_a_narrow_window(browser, tmp_path):
    long_name, hebrew = "a_very_long_name_" * 6, "\u05e9\u05dc\u05d5\u05dd"
    top = f"{long_name} (/{'deep/' * 30}a.py:1)"
    rows = "".join(f"{top};caller_{count} (a.py:1);num (a.py:24);number (a.py:1234) {count}\n"
                   for count in range(6, 21, 2))
    path = convert(tmp_path, f"{rows}{top};{hebrew} (a.py:7) 1\n")
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": 400, "height": 700, "deviceScaleFactor": 1, "mobile": False})
    try:
        page = Page(browser, path, "lines")
        (first,), _, third, fourth = names(page)
        assert re.fullmatch(r"a_very_\w+…:1", first)
        assert "num:24" in third and set(third) - {"num:24"}
        assert all(re.fullmatch(r"num:24|[a-z]+…(:1234)?", text) for text in third + fourth)

        assert page.point(1).startswith(long_name)
        page.point(-3)
        assert page.text("detail").startswith(long_name), "the footer did not stay"
        assert page.script("return [...document.querySelectorAll('html, footer, footer div')]"
                           ".every(part => part.scrollWidth <= part.clientWidth)")
        page.press("/", hebrew)
        page.point(2)
        page.point(-3)
        assert page.text("detail").startswith(f"{hebrew}:7: 1.0%"), "the footer did not return to the selection"
        name_end, figures_start = page.script("""
            const [name, figures] = document.getElementById('detail').childNodes;
            const range = document.createRange();
            range.selectNode(figures);
            return [name.getBoundingClientRect().right, range.getBoundingClientRect().left];""")
        assert name_end <= figures_start + 1
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_totals_and_header_against_the_report(browser, system_python, tmp_path):
    with system_python.start("work.py", "mixture").wait_until_spinning() as target:
        path = record(target, tmp_path, "-o", tmp_path / "out.txt", "--stats", tmp_path / "stats", seconds=0.6)
    report = (tmp_path / "out.txt").read_text()
    page = Page(browser, path)
    assert page.text("detail").startswith(f"all: 100.0% ({json.loads((tmp_path / 'stats').read_text())['samples']} ")
    assert {"Python", "Native library"} <= set(page.text("legend").split("\n"))
    assert re.fullmatch(r"host \S+, \d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S+", page.text("origin"))
    table = re.findall(r"^ *([\d.]+)% +([\d.]+)%  (?:py|c) +(\S+) +(\S+)$", report.split("total  function")[1], re.M)
    assert len(table) >= 3, report
    for own, total, name, origin in table[:8]:
        page.script("location.hash = `invert&zoom=${encodeURIComponent(arguments[0])}@${arguments[1]}`", name,
                    origin.split("/")[-1])
        wait_until(lambda: page.text("detail").startswith(f"{name}: "), f"the page shows {name}")
        shown = [float(share) for share in re.findall(r"([\d.]+)%", page.text("total") + page.text("detail"))]
        # C rounds a half to the even digit, and JavaScript rounds it up.
        assert shown == pytest.approx([float(total), float(own), float(total)], abs=0.11), name

    page = Page(browser, path)
    assert re.search(r"blocked (4\d|5\d)%", page.text("split"))
    page.pick("idler")
    assert page.text("split").endswith("blocked 100%") and "(idler)" in page.text("title")
    page.pick("MainThread")
    browser.refresh()
    assert page.fragment() == f"thread={target.pid}" and "blocked" not in page.text("split")
    assert page.text("summary").split()[0] == re.search(r"\((\d+) samples", page.text("detail"))[1]
    assert page.point(2).startswith("mixture: 100.0%")


FAMILY = """
import os, sys, threading
def in_parent(): print(child, flush=True); sys.stdin.read()
def in_child(): threading.Thread(target=shared, name="helper").start(); os.write(ready, b"."); shared()
def shared(): os.read(0, 1)
reader, ready = os.pipe()
child = os.fork()
os.read(reader, 1) and in_parent() if child else in_child()
"""


@pytest.mark.slow
@pytest.mark.parametrize("roots", [["--threads"], ["--merge"]], ids=["roots", "merged"])
def test_picking_a_process(browser, system_python, tmp_path, roots):
    with Target(system_python.path, "-c", FAMILY) as target:
        path = record(target, tmp_path, "--subprocesses", *roots)
    child = target.greeting
    page = Page(browser, path)
    assert page.text("title").startswith(f"Process {target.pid} and 1 more")
    page.pick(f"process {child}:")
    assert page.fragment() == f"process={child}" and page.text("title").startswith(f"Process {child}: ")
    assert re.match(rf"\d+ samples in process {child}: 6\d\.\d% of", page.text("summary"))
    page.toggle("python-only")
    assert page.press("/", "^shared$").startswith("shared: ") and page.text("matches") == "100.0% of samples match"
    page.press(Keys.DOWN, "c")
    assert page.text("detail").startswith("shared: 100.0%") and {"in_child", "Thread.run"} & set(names(page)[1])

    page = Page(browser, path, "python")
    page.press("/", "<module>", Keys.DOWN, Keys.ENTER)
    for pid, callee in (target.pid, "in_parent"), (child, "in_child"):
        page.pick(f"process {pid}:")
        assert page.text("detail").startswith("<module>") and callee in page.press(Keys.TAB, Keys.DOWN)
    if roots == ["--threads"]:
        page = Page(browser, path, "python")
        page.click(1)
        page.toggle("invert")
        assert names(page)[0][0].startswith(f"process {child} (") and names(page)[1][0] == "shared"


def test_seconds_when_ticks_were_missed(browser, system_python, tmp_path):
    with system_python.start("names.py", json.dumps({"thread": "only", "frames": []})).wait_until_blocked() as target:
        outputs = "-o", tmp_path / "out.html", "--stats", tmp_path / "stats"
        with start_sampler(target, "--mode", "wall", *outputs) as sampler:
            wait_for_ticks(sampler, 50)
            sampler.send_signal(signal.SIGSTOP)
            time.sleep(0.5)  # the length of the lapse; nothing is awaited
            sampler.send_signal(signal.SIGCONT)
            wait_for_ticks(sampler, 50)
            sampler.send_signal(signal.SIGINT)
            finish(sampler)
    stats = json.loads((tmp_path / "stats").read_text())
    assert stats["ticks_missed"] > 400
    seconds = float(re.search(r"([\d.]+) s\)", Page(browser, tmp_path / "out.html").text("detail"))[1])
    assert seconds == pytest.approx((stats["samples"] + stats["ticks_missed"]) / 1000, rel=0.05)


def test_odd_names_and_an_empty_profile(browser, system_python, tmp_path):
    with system_python.start("names.py", json.dumps({"thread": NAME, "frames": [[NAME, PATH]]})) as target:
        path = record(target.wait_until_blocked(), tmp_path)
        run(SAMPLER, "-p", target.pid, "-d", 0.3, "-o", tmp_path / "empty.html")
    page = Page(browser, path)
    page.pick("thread ")
    page.click(2)
    browser.refresh()
    assert page.text("detail").startswith(SHOWN_NAME) and SHOWN_PATH in page.text("place")
    assert SHOWN_NAME in page["thread"].text and SHOWN_NAME in page.text("title")
    assert not page.script("return document.images.length")

    page = Page(browser, tmp_path / "empty.html", "invert&zoom=main&search=a")
    assert "--mode wall" in page.text("warnings") and page.text("summary").startswith("0 samples")
    assert "no samples" in page.text("empty") and "--mode wall" in page.text("empty")
    page.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER, "c", "n")


def test_native_lines(browser, system_python, tmp_path):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        page = Page(browser, record(target, tmp_path, seconds=0.2))
        (call,) = [frame for frame in main_thread(target)["frames"] if frame.get("function") == "through_c"]
    assert page.point(4).startswith("through_c: 100.0%") and "native.c" not in page.text("place")
    page["lines"].click()
    assert page.point(4).startswith(f"through_c:{call['line']}: 100.0%")
    assert page.text("place").endswith(f"native.so  {TARGETS}/native.c:{call['line']}")
    light = page.colour(4)
    page["dark"].click()
    assert sum(page.colour(4)) < sum(light)


def hue(colour):
    red, _, blue = colour
    return "red" if red > blue else "blue" if blue > red else "grey"


def test_comparison(browser, tmp_path):
    # `large` changes by too little of itself, and `small` by too little of the whole.
    counts = {"large": (40000, 42000), "grown": (10000, 25000), "shrunk": (30000, 20000), "fresh": (0, 12500),
              "small": (100, 500), "vanished": (19900, 0)}
    before, after = ("".join(f"main (a.py:1);{name} (a.py:2) {both[side]}\n"
                             for name, both in counts.items() if both[side]) for side in (0, 1))
    (tmp_path / "base.folded").write_text(before)
    page = Page(browser, convert(tmp_path, after, "--diff", tmp_path / "base.folded"))
    assert "base.folded" in page.text("compared") and "Within noise" in page.text("legend")
    large, grown, shrunk, fresh = (page.colour(2, share) for share in (0.3, 0.6, 0.8, 0.97))
    assert [*map(hue, (page.colour(1), large, grown, shrunk, fresh))] == ["grey", "grey", "red", "blue", "red"]
    assert sum(fresh) < sum(grown)
    assert page.point(2, 0.3).startswith("large: 40.0% → 42.0%, within noise; 40000 → 42000 samples")
    assert page.point(2, 0.6).startswith("grown: 10.0% → 25.0%, grew by 15.0 points (+150%)")
    assert page.press("/", "small").startswith("small: 0.1% → 0.5%, within noise")
    assert "vanished" not in names(page)[1]
    page["base"].click()
    browser.refresh()
    assert page.fragment() == "search=small&base=1" and "fresh" not in names(page)[1]
    assert page.point(2, 0.8).startswith("vanished: 19.9% → 0.0%, shrank by 19.9 points (gone)")
    assert hue(page.colour(2, 0.85)) == "blue"


def test_comparison_of_few_samples(browser, tmp_path):
    """Three deviations of 50 and 24 samples are 25.8, and of 50 and 25 they are 26.0."""
    (tmp_path / "base.folded").write_text("beyond 50\nwithin 50\n")
    page = Page(browser, convert(tmp_path, "beyond 24\nwithin 25\nrest 51\n", "--diff", tmp_path / "base.folded"))
    assert page.point(1, 0.6).startswith("within: 50.0% → 25.0%, within noise")
    assert page.point(1, 0.9).startswith("beyond: 50.0% → 24.0%, shrank")


def test_comparison_of_recordings_at_two_rates(browser, system_python, tmp_path):
    with system_python.start("names.py", json.dumps({"thread": "only", "frames": []})).wait_until_blocked() as target:
        for name, *options in (("base", "-r", 500, "-o", tmp_path / "base.pprof"),
                               ("now", "-r", 200, "-o", tmp_path / "out.html", "--diff", tmp_path / "base.pprof")):
            run(SAMPLER, "-p", target.pid, "-d", 0.3, "--mode", "wall", "--stats", tmp_path / name, *options)
    page = Page(browser, tmp_path / "out.html")
    shown = re.match(r"all: ([\d.]+) s/s → ([\d.]+) s/s", page.text("detail")).groups()
    for figure, name in zip(shown, ("base", "now")):
        stats = json.loads((tmp_path / name).read_text())
        threads = stats["samples"] / (stats["ticks"] - stats["ticks_missed"])
        assert float(figure) == pytest.approx(threads, abs=0.001)
