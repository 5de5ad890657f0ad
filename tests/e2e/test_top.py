"""poorman-sample on a terminal: --top, and the progress line."""

import json
import re
import signal

import pytest

from harness import SAMPLER, TARGETS, run, wait_until
from terminal import Terminal

SHOW_CURSOR = b"\x1b[?25h"


@pytest.fixture
def mixture(system_python):
    with system_python.start("work.py", "mixture") as target:
        yield target


def samples_shown(terminal):
    return int(terminal.wait_for(r"(\d+) samples shown")[1])


def test_keys(mixture, system_python):
    # Before 3.11 a function has no qualified name, so Event.wait and Condition.wait share a row.
    shared_rows = 7 if system_python.version >= (3, 11) else 6
    with Terminal(SAMPLER, "-p", mixture.pid, "--top", "--mode", "wall", "-r", 500) as terminal:
        terminal.wait_for(r"(?s)Process \d+: .*Python code \d+%.*GIL held \d+% of the time.*Threads: 2. Busy 100% "
                          r"\(set aside: 1 thread in the background\).* in_python +work.py:\d+ +computes.*%.* c  ")
        terminal.type("n")
        terminal.wait_for(r"where\n( +\S+% +\S+% +\S+s +py +\S+ +\S+.py\n)+\n.*(?s:.*)native on")
        terminal.type("l")
        terminal.wait_for(r"py +in_library +\S+work.py:\d+")
        terminal.type("ls")
        terminal.wait_for(rf"total s.*\n(.* 50.0% .*\n){{{shared_rows}}}.* in_")
        terminal.type("t")
        terminal.wait_for(rf"GIL +total.*\n.* 50.0% .* MainThread +{mixture.pid}\n +0.0% +50.0% .* idler")

        wait_until(lambda: samples_shown(terminal) > 1500, "samples have gathered")
        terminal.type("p")
        terminal.wait_for("PAUSED")
        paused_at = samples_shown(terminal)
        terminal.type("rp")
        wait_until(lambda: 0 < samples_shown(terminal) < paused_at, "the counts start again")

        terminal.type("q")
        assert terminal.wait_for_exit() == 0
        assert terminal.settings() == terminal.first_settings and SHOW_CURSOR in terminal.raw
        assert int(re.search(rb"(\d+) samples in", terminal.raw)[1]) > paused_at


def test_filter_and_callers_of_a_saved_profile(mixture, tmp_path):
    run(SAMPLER, "-p", mixture.pid, "-d", 0.5, "-r", 500, "--mode", "wall", "-o", tmp_path / "out.pprof", "-o",
        tmp_path / "out.txt")
    report = (tmp_path / "out.txt").read_text()
    total = re.search(r"(\S+%)  py  in_library ", report)[1]
    with Terminal(SAMPLER, "--from", tmp_path / "out.pprof", "--top", columns=200) as terminal:
        screen = terminal.wait_for(r"(?s).*q quit")[0]
        assert all(line in screen for line in report.split("\n") if line.startswith(("GIL", "Busy")))
        terminal.type("/IN_LIBq\x7f\n")
        terminal.wait_for(rf"work.py:\d+ .*\n.*where\n.* {total} .* in_library .*\n\n+ q quit  / is IN_LIB ")
        terminal.type("\n")
        terminal.wait_for(rf"callers of in_library\n.* {total} .* mixture .*\n\n")
        terminal.type("j\n")
        terminal.wait_for(r"callers of mixture\n.* 50.0% .* <module> ")
        terminal.type("\x7f\x7f\x7fc")
        terminal.wait_for(r"(?s)\A(?!.*where).*in_python .*/ filter")
        terminal.type("q")
        assert terminal.wait_for_exit() == 0 and terminal.settings() == terminal.first_settings


def test_resize(mixture):
    with Terminal(SAMPLER, "-p", mixture.pid, "--top") as terminal:
        terminal.wait_for("q quit")
        for columns, lines in (8, 2), (40, 10), (160, 50):
            terminal.resize(columns, lines)
            terminal.wait_for(rf"\A(.*\n){{{lines - 1}}} q.*\Z")
        terminal.wait_for(str(TARGETS / "work.py"))


@pytest.mark.parametrize("ending", ["Ctrl-C", signal.SIGTERM, "target killed"])
def test_every_ending_restores_the_terminal(mixture, tmp_path, ending):
    with Terminal(SAMPLER, "-p", mixture.pid, "--top", "-o", tmp_path / "out.folded") as terminal:
        terminal.wait_for("in_python")
        assert terminal.settings() != terminal.first_settings
        {"Ctrl-C": lambda: terminal.type("\x03"), signal.SIGTERM: terminal.process.terminate,
         "target killed": mixture.process.kill}[ending]()
        assert terminal.wait_for_exit() == 0 and terminal.settings() == terminal.first_settings
    assert "in_python" in (tmp_path / "out.folded").read_text()


def test_suspending(mixture):
    with Terminal("sh", "-i", env={"PS1": "prompt> "}) as terminal:
        terminal.type(f"{SAMPLER} -p {mixture.pid} --top\n")
        terminal.wait_for("in_python")
        terminal.type("\x1a")
        terminal.wait_for(r"Stopped(?s:.*)prompt>")
        assert terminal.settings() == terminal.first_settings
        terminal.type("fg\n")
        terminal.wait_for(r"\AProcess(?s:.*)q quit.*\Z")
        terminal.type("q")
        terminal.wait_for(r"samples in(?s:.*)prompt>")


def test_odd_names_stay_text(system_python):
    wanted = {"thread": "t\x1b]0;x\x07", "frames": [["f\x1b[2J\n\u4e2d", "/bad\udcff.py"]]}
    with system_python.start("names.py", json.dumps(wanted)) as target:
        with Terminal(SAMPLER, "-p", target.pid, "--top", "--mode", "wall") as terminal:
            terminal.wait_for(re.escape("f\\x1b[2J\\x0a\u4e2d") + r" +/bad\\xff.py")
            terminal.type("t")
            terminal.wait_for(re.escape(r"t\x1b]0;x\x07"))


def test_output_of_a_command_comes_afterwards(system_python):
    with Terminal(SAMPLER, "--top", "--", system_python.path, TARGETS / "work.py", "mixture") as terminal:
        terminal.wait_for("in_python")
        assert not re.search(rb"ready\r?\n", terminal.raw)  # the screen may show the function of that name
        terminal.type("\x03")
        assert terminal.wait_for_exit() == -signal.SIGINT
        assert re.search(rb"(?s)ready.*KeyboardInterrupt.*samples in", terminal.raw)


def test_unknown_terminal(mixture):
    with Terminal(SAMPLER, "-p", mixture.pid, "--top", env={"TERM": "dumb"}) as terminal:
        assert terminal.wait_for_exit() == 1 and "cannot draw on a terminal of type 'dumb'" in terminal.text()


def test_progress_line(mixture, tmp_path):
    with Terminal(SAMPLER, "-p", mixture.pid, "-o", tmp_path / "out") as terminal:
        terminal.wait_for(rf"\Aprocess {mixture.pid}: \d+ s, [1-9]\d+ samples.*\s*\Z")
        terminal.type("\x03")
        assert terminal.wait_for_exit() == 0 and "Ctrl-C ends" not in terminal.text()


def test_binary_format_is_not_written_to_a_terminal(mixture):
    with Terminal(SAMPLER, "-p", mixture.pid, "-f", "pprof") as terminal:
        assert terminal.wait_for_exit() == 2 and "name a file with -o" in terminal.text()
