"""Durations, rates and names, as people type them."""

import json

import pytest

from harness import PSTACK, SAMPLER, run


@pytest.fixture
def idle(system_python):
    with system_python.start("chain.py", "read") as target:
        yield target.wait_until_blocked()


def accepts(*options):
    """Options are parsed in order, so --version is obeyed unless an earlier option is refused."""
    return run(SAMPLER, *options, "--version", check=False).returncode == 0


def test_units_scale_the_number(idle, tmp_path):
    for duration, seconds, rate, hertz in [("50ms", 0.05, "1k", 1000), ("0.04S", 0.04, "1.5kHz", 1500),
                                           ("0.001m", 0.06, "250hz", 250), ("0.00001h", 0.036, "2K", 2000)]:
        report = run(SAMPLER, "-p", idle.pid, "--capture", "ptrace", "-d", duration, "-r", rate, "--stats",
                     tmp_path / "stats").stdout
        assert json.loads((tmp_path / "stats").read_text())["seconds"] == seconds and f" at {hertz} Hz" in report


def test_limits_hold_after_scaling():
    assert accepts("-d", "1ms") and not accepts("-d", "0.9ms")
    assert accepts("--rotate", "1000ms") and not accepts("--rotate", "999ms") and accepts("--rotate", "0.5m")
    assert accepts("-r", "100k") and not accepts("-r", "101k")


@pytest.mark.parametrize("option, values, forms", [
    ("-d", ["", "s", "1k", "1m30s", "1 s", "1,5", "-1s", "infs", "nanms"], "500ms, 10s, 2m or 1h"),
    ("--rotate", ["1d"], "500ms, 10s, 2m or 1h"), ("-r", ["k", "10ms", "1kk", "1M"], "250Hz, 1k or 2.5kHz")])
def test_bad_value_is_shown_with_the_accepted_forms(option, values, forms):
    for value in values:
        result = run(SAMPLER, option, value, "--version", check=False)
        assert result.returncode == 2 and f"not '{value}'" in result.stderr and forms in result.stderr


def test_names_in_any_letter_case(idle, tmp_path):
    brief = SAMPLER, "-p", idle.pid, "-d", "20ms", "--capture", "PTrace"
    assert "mode wall" in run(*brief, "--mode", "WALL", "-f", "Report").stdout
    run(*brief, "--mode", "Wall", "-f", "FlameGraph", "-o", tmp_path / "OUT.SVG")
    assert "<svg" in (tmp_path / "OUT.SVG").read_text()[:100]
    assert "\x1b[" in run(PSTACK, "--color=Always", "--capture", "AUTO", idle.pid).stdout
    assert "\x1b[" not in run(PSTACK, "--color=NEVER", idle.pid).stdout


def test_in_the_shell(idle):
    result = run(PSTACK, "-i", idle.pid, input="sample 20ms WALL\nsample soon\n")
    assert "mode wall" in result.stdout and "500ms, 10s or 2m" in result.stderr


def test_file_in_place_of_a_process_id(idle, tmp_path):
    for name in "core.4121", "4121.core", str(idle.pid):
        (tmp_path / name).touch()
    for name in "core.4121", "4121.core":
        result = run(PSTACK, name, cwd=tmp_path, check=False)
        assert result.returncode == 2 and f"'{name}' is a file" in result.stderr and "--core FILE" in result.stderr
    assert "one core is read at a time" in run(PSTACK, "--core", "core.4121", "4121.core", cwd=tmp_path,
                                               check=False).stderr
    assert run(PSTACK, idle.pid, cwd=tmp_path).stdout.startswith(f"Process {idle.pid}")
