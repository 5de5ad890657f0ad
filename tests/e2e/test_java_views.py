"""Java frames in every output and reader."""

import functools
import json
import re
import tempfile
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from types import SimpleNamespace

import pytest

import java
import pprof_file
from harness import PSTACK, SAMPLER, SCRATCH, Target, dump, line_of, parse_folded, run, run_gdb, wait_until
from terminal import Terminal

# The views are the same on every CPU, and the matrix has JPype for one.
pytestmark = [pytest.mark.jdks("jdk-system"), pytest.mark.pythons("jpype-3.12"), pytest.mark.cpu("x86_64")]
CALLS_JAVA = line_of("java/shop.py", "# calls Java")
CALLS_PRICE = line_of("java/Shop.java", "// calls price")
SLEEPS = line_of("java/Shop.java", "// sleeps")
ENDINGS = "txt", "folded", "pprof", "html", "svg", "json", "trace"
MOST = 80  # percent of the samples; the JVM's own threads get a few
INLINING = r"A Java method without a line, like (\S+), includes the time of any inlined into it\n"


def start_bridge(jdk, python, how):
    return Target(python.path, java.SOURCES / "shop.py", jdk.libjvm, java.classes(), how, *java.USUAL_OPTIONS)


def record(target, directory, *options):
    """A recording in every format, with enough samples for shares even on a busy machine."""
    files = SimpleNamespace(**{ending: directory / f"profile.{ending}" for ending in ENDINGS})

    def attempt():
        run(SAMPLER, "-p", target.pid, "-d", 1, "-r", 300, *options,
            *(word for path in vars(files).values() for word in ("-o", path)))
        return sum(parse_folded(files.folded.read_text()).values()) >= 50
    wait_until(attempt, "a recording has enough samples")
    return files


def shares(report):
    line = re.search(r"Samples: (.*)", report)[1]
    return {name: int(share) for name, share in re.findall(r"(\w[\w ]*) (\d+)%", line)}


def save(target):
    directory = Path(tempfile.mkdtemp(dir=SCRATCH))
    saved = directory / "dump.json"

    def is_pricing():
        saved.write_text(run(PSTACK, "--json", target.pid).stdout)
        return "Shop.price" in saved.read_text()
    wait_until(is_pricing, "a dump meets the work")
    return SimpleNamespace(pid=target.pid, saved=saved, dump=json.loads(saved.read_text()),
                           files=record(target, directory))


@functools.cache
def saved_once(jdk, python=None):
    """A dump and a profile, so that no target spins beside the other tests."""
    with start_bridge(jdk, python, "price") if python else jdk.start("Shop") as target:
        return save(target)


@pytest.fixture
def shop(jdk):
    return saved_once(jdk)


@pytest.fixture
def bridge(jdk, python):
    return saved_once(jdk, python)


def text_of(process, *options):
    return run(PSTACK, "--from", process.saved, *options).stdout


def test_json_has_a_language_only_where_there_is_one(bridge):
    assert [runtime.get("language", "absent") for runtime in bridge.dump["runtimes"]] == ["absent", "java"]
    frames = bridge.dump["threads"][0]["frames"]
    assert [(frame["kind"], frame["function"], frame["language"]) for frame in frames if "language" in frame] == [
        ("jit", "Shop.price", "java"), ("jit", "Shop.checkout", "java")]
    assert json.loads(text_of(bridge, "--json")) == bridge.dump


def test_text_has_a_mark_and_a_colour(bridge):
    text = text_of(bridge)
    checkout, order = (re.search(rf"(?m)^  {start}.*", text)[0] for start in ("java Shop.checkout", "py +order"))
    assert checkout.split()[2] == f"Shop.java:{CALLS_PRICE}"
    assert checkout.index("Shop.checkout") == order.index("order")
    colours = {mark: colour for colour, mark in re.findall(r"\x1b\[(\d+)m(\w+) ", text_of(bridge, "--color=always"))}
    assert len({colours["java"], colours["py"], colours["c"], "32"}) == 4  # the last is for other generated code


def test_the_jvms_idle_threads_are_only_listed(bridge):
    text, ungrouped = text_of(bridge), text_of(bridge, "--no-group")
    count, listing = re.search(r"(?s)\n(\d+) threads of libjvm.so: blocked in futex;[^\n]*\n(.*)", text).groups()
    listed = re.findall(r'(\d+) "', listing)
    assert '"VM Thread"' in listing and len(listed) == int(count) > 5
    assert "VMThread::run" not in text and "VMThread::run" in ungrouped
    assert all(f"Thread {tid} " in ungrouped for tid in listed)
    assert '"Finalizer"' in text and '"Finalizer"' not in listing  # it has Java frames
    assert "VMThread::run" in text_of(bridge, "--thread", re.search(r'(\d+) "VM Thread"', listing)[1])


def test_a_language_from_a_file_stays_text(shop, tmp_path):
    odd = "\x1b[2J</script>&"
    saved = tmp_path / "odd.json"
    saved.write_text(shop.saved.read_text().replace('"language": "java"', f'"language": {json.dumps(odd)}'))
    text = run(PSTACK, "--from", saved).stdout
    assert "\\x1b[2J</script>& Shop.checkout" in text and "\x1b" not in text

    profile = pprof_file.load(shop.files.pprof)
    language = next(function["language"] for function in profile["functions"] if function["language"])
    profile["strings"][language - 1] = odd
    page, picture = tmp_path / "odd.html", tmp_path / "odd.svg"
    report = run(SAMPLER, "--from", pprof_file.save(tmp_path / "odd.pprof", profile), "-o", "-", "-o", page,
                 "-o", picture).stdout
    assert "\\x1b[2J</script>& code" in report and "\x1b" not in report + page.read_text()
    assert page.read_text().count("</script>") == shop.files.html.read_text().count("</script>")
    assert "\\x1b[2J</script>& code" in ElementTree.parse(picture).getroot().itertext()


def test_plain_java_is_not_python(jdk, shop, bridge):
    chosen = run(PSTACK, "--json", "--all-python", "--from", shop.saved, bridge.saved).stdout
    assert [json.loads(line)["pid"] for line in chosen.splitlines()] == [bridge.pid]
    report = shop.files.txt.read_text()
    assert "GIL" not in report and "Python" not in report and "interpreter" not in report
    with jdk.start("Shop") as target:
        result = run(PSTACK, "--python-only", target.pid, check=False)
        assert result.returncode == 1 and "runs no Python" in result.stderr
        result = run(SAMPLER, "-p", target.pid, "-d", 0.2, "--mode", "gil")
        assert "found no Python" in result.stdout + result.stderr


def test_merge_goes_by_the_thread_that_runs_the_program(shop):
    assert re.match(r"1 of 1 process \(\d+\) +Shop.java:\d+ .*Shop.price\n +is running", text_of(shop, "--merge"))


def test_shell_and_source(jdk):
    with jdk.start("Shop") as target:
        clock = java.thread_named(target, "clock")
        target.wait_until_blocked([clock])
        assert run(PSTACK, "--source", "--thread", clock, target.pid).stderr == ""
        depth = next(number for number, frame in enumerate(
            frame for frame in dump(target, "--thread", clock)["threads"][0]["frames"] if not frame.get("folded"))
            if frame["function"] == "Shop.tick")
        result = run(PSTACK, "-i", target.pid, input=f"threads\nthread {clock}\nup {depth}\nlist\n")
    assert f'{clock} "clock" in java.lang.Thread.sleep' in result.stdout
    assert re.search(rf"java Shop.tick +Shop.java:{SLEEPS}\n", result.stdout)
    assert "does not say where its source file is" in result.stderr and "Shop.java" not in result.stderr


def test_report_charges_java_to_the_python_line(bridge):
    report = bridge.files.txt.read_text()
    assert re.search(rf"% +order +shop.py:{CALLS_JAVA} +through Shop.checkout: calls Java; \d+% in Shop.price "
                     r"\(Shop.java", report), report
    assert float(re.search(r"set aside: ([\d.]+) threads waiting for work", report)[1]) > 10
    assert shares(report)["Java code"] > MOST and "--workers" not in report
    assert re.search(r"% +java Shop.price +Shop.java\n", report)


def test_report_tells_idle_java_threads_from_blocked_ones(shop):
    busy, idle = shop.files.txt.read_text().split("Set aside, as shares")
    assert re.search(r"% +Shop.price +Shop.java\S* +computes", busy), busy
    assert re.search(r"% +Shop.pay +Shop.java:\d+ .*waits on a lock", busy), busy
    assert re.search(r"% +Shop.takeOrder .*through java.util.concurrent.LinkedBlockingQueue.take", idle), idle
    assert re.search(rf"% +Shop.tick +Shop.java:{SLEEPS} +through java.lang.Thread.sleep: sleeps", idle), idle
    assert "VMThread::run" in idle


def test_the_jvms_work_is_not_the_interpreters(jdk, python, tmp_path):
    with start_bridge(jdk, python, "collect") as target:
        report = record(target, tmp_path).txt.read_text()
        data = page_data(record(target, tmp_path, "--mode", "wall", "--all-frames").html)
    assert shares(report)["Java VM"] > shares(report)["interpreter"] and "--workers" not in report, report
    titles = {(origin, data["palette"][category][0]) for _, origin, category, *_ in data["functions"]}
    assert {title for origin, title in titles if origin == "libjvm.so"} == {"Java VM"}
    assert {title for origin, title in titles if origin.startswith("python3")} == {"Interpreter"}


def share_of(words, row):
    """The share of an activity in a row of the report. It has no figure if it is the only one."""
    found = re.search(rf"{words}(?: \((\d+)%\))?", row)
    return int(found[1] or 100) if found else 0


def row_of(function, report):
    """`function` is a pattern."""
    row = re.search(rf"(?m)^ *\d+% .*? {function} .*", report)
    assert row, report
    return row[0]


def test_time_that_comes_back_out_of_java_is_the_bridges(jdk, python, tmp_path):
    with Target(python.path, java.SOURCES / "call_back.py", jdk.libjvm, *java.USUAL_OPTIONS) as target:
        row = row_of("add_up", record(target, tmp_path).txt.read_text())
    assert share_of("calls _jpype", row) > MOST and "calls Java" not in row and "hostInvoke" not in row, row


def test_a_jni_librarys_time_is_javas(jdk, python, tmp_path):
    with Target(python.path, java.SOURCES / "checksum.py", jdk.libjvm, *java.USUAL_OPTIONS) as target:
        report = record(target, tmp_path).txt.read_text()
    assert shares(report)["native libraries"] > MOST, report
    assert share_of("calls Java", row_of("check", report)) > MOST, report
    assert not re.search(INLINING, report), report


@pytest.mark.parametrize("collector, its_thread", [("Serial", "VMThread::run"), ("G1", r"\w*Worker\w*::\w+")],
                         ids=["Serial", "G1"])
def test_a_pause_for_a_collection_is_no_lock(jdk, tmp_path, collector, its_thread):
    with jdk.start("Litter", options=["-Xmx128m", f"-XX:+Use{collector}GC"]) as target:
        report = record(target, tmp_path, "--mode", "wall").txt.read_text()
    busy = report.split("Set aside, as shares")[0]
    assert "waits for the JVM's garbage collector" in row_of("Litter.drop", busy), report
    bystander = row_of("Litter.count", busy)
    assert "by the JVM at a safepoint" in bystander and "garbage" not in bystander, report
    assert "collects garbage" in row_of(its_thread, busy), report


def test_the_jvms_compiler_says_so(jdk, tmp_path):
    (tmp_path / "Empty.java").write_text("class Empty {}")
    with jdk.start("Compile", tmp_path) as target:
        report = record(target, tmp_path).txt.read_text()
    assert "compiles Java code" in row_of("CompileBroker::compiler_thread_loop", report), report


def test_a_remark_tells_of_inlined_time(shop, tmp_path):
    assert re.findall(INLINING, shop.files.txt.read_text()) == ["Shop.price"]

    def remarks(*stacks):
        path = tmp_path / "saved.folded"
        path.write_text("".join(f"{stack}\n" for stack in stacks))
        return re.findall(INLINING, run(SAMPLER, "--from", path).stdout)
    lineless = "Job.main (Job.java:3);Job.step (Job.java)"
    assert remarks(f"{lineless} 9") == ["Job.step"]
    assert not remarks(f"{lineless} 1", "Job.main (Job.java:4) 9")
    assert not remarks(f"{lineless} 9", f"{lineless};Java_Job_step 1")  # a native method
    assert not remarks("Job.main (Job.java);Job.step (Job.java) 9")  # recorded without lines


def test_a_stripped_jvms_code_is_not_the_interpreters(jdk, tmp_path):
    home = tmp_path / "jdk"
    options = jdk.disguised(home, b"HotSpot", b"HotSpot")  # only for a copy of the library
    run("strip", "--remove-section=.gnu_debuglink", "--remove-section=.note.gnu.build-id",
        home / jdk.libjvm.relative_to(jdk.home))
    with jdk.start("Litter", options=[*options, "-Xmx128m", "-XX:+UseSerialGC"]) as target:
        files = record(target, tmp_path)
    report = files.txt.read_text()
    assert "<unnamed JVM code>" in report and "interpreter" not in report, report
    run(SAMPLER, "--from", files.folded, "-o", files.html)
    data = page_data(files.html)
    assert {data["palette"][category][0] for name, _, category, *_ in data["functions"]
            if name == "<unnamed JVM code>"} == {"Java VM"}


def page_data(page):
    return json.loads(re.search(r'(?s)<script id="data"[^>]*>(.*?)</script>', page.read_text())[1])


def test_formats(bridge):
    files = bridge.files
    (hottest, _), = parse_folded(files.folded.read_text()).most_common(1)
    assert hottest[-2] == f"Shop.checkout (Shop.java:{CALLS_PRICE})"

    data = page_data(files.html)
    category = next(category for name, _, category, *_ in data["functions"] if name == "Shop.checkout")
    title, *colour = data["palette"][category]
    assert title == "Java code" and [swatch[1:] for swatch in data["palette"]].count(colour) == 1

    picture = files.svg.read_text()
    assert ">Java code</text>" in picture
    assert re.search(rf'<title>Shop.checkout\n[^<]*</title><rect [^>]*class="c{category}"', picture)

    assert {"name": "Shop.checkout", "file": "Shop.java", "language": "java", "line": CALLS_PRICE} in json.loads(
        files.json.read_text())["shared"]["frames"]
    events = json.loads(files.trace.read_text())["traceEvents"]
    assert {event["cat"] for event in events if event["name"] == "Shop.checkout"} == {"java"}


def test_pprof_keeps_all(shop, bridge):
    for files in shop.files, bridge.files:
        assert run(SAMPLER, "--from", files.pprof).stdout == files.txt.read_text()


def test_folded_is_read_back(tmp_path):
    path = tmp_path / "saved.folded"
    path.write_text("Job.main (Job.scala:3);Job$$Lambda$1/0x08.run (java);Shop.price (Shop.java) 7\n")
    assert run(SAMPLER, "--from", path, "-f", "folded").stdout == path.read_text()
    assert re.search(r"\n  java Shop.price +Shop.java\n  java Job\S+.run *\n  java Job.main +Job.scala:3\n",
                     run(SAMPLER, "--from", path).stdout)


def test_diff(shop, tmp_path):
    base = tmp_path / "base.folded"
    base.write_text(shop.files.folded.read_text().replace("Shop.price", "Shop.guess"))
    report = run(SAMPLER, "--from", shop.files.pprof, "--diff", base).stdout
    assert re.search(r"\+.* Shop.price +Shop.java", report) and re.search(r"-.* Shop.guess +Shop.java", report), report


def test_top(bridge):
    with Terminal(SAMPLER, "--from", bridge.files.pprof, "--top", columns=140) as terminal:
        terminal.wait_for(r"(?s)Java code \d+%.*calls Java.* java Shop.price +Shop.java.* py +order")
        colours = {mark: terminal.screen.buffer[row][line.index(f" {mark} ") + 1].fg
                   for row, line in enumerate(terminal.screen.display) for mark in ("java", "py", "c")
                   if re.search(rf"\ds +{mark} ", line)}
    assert len(set(colours.values())) == 3, colours


@pytest.mark.parametrize("raw_names", ["off", "on"])
def test_gdb(gdb, jdk, raw_names):
    with jdk.start("Blocked", options=["-Xbatch"]) as target:
        tid = java.thread_named(target, "compiled")
        target.wait_until_blocked([tid])
        frames = java.java_frames(dump(target, "--thread", tid)["threads"][0])
        select = f"python next(t for t in gdb.selected_inferior().threads() if t.ptid[1] == {tid}).switch()"
        _, _, backtrace, outermost, callee, again, chosen, threads, refusal = run_gdb(
            gdb, ["-p", target.pid], f"set mixed raw-names {raw_names}", select, "bt", "up 100", "down", "frame",
            "mixed frame", "mixed threads", "mixed locals")
    assert any(frame.get("inlined") for frame in frames)
    assert re.findall(r"\[java\] (\S+) \(\)(?: at ([^:\n]+)(?::(\d+))?)?", backtrace) == [
        (frame["function"], frame.get("file", ""), str(frame.get("line", ""))) for frame in frames]
    assert re.fullmatch(r"#\d+ +\[java\] java.lang.Thread.run at Thread.java:\d+\n", outermost)
    assert f"[java] {frames[-2]['function']}" in callee and again.endswith(callee)
    assert re.search(rf"{tid} in \S+Unsafe.park: blocked", threads), threads
    assert "No Python frame" in chosen and "No Python is running" in refusal
