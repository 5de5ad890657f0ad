"""Folded frames, --hide and --raw-names, in each front end."""

import re

import pytest

from harness import PSTACK, SAMPLER, Target, build, functions, main_thread, names, run, run_gdb, sample_at_least
from terminal import Terminal

SCRIPT = """
import ctypes, sys
def helper(): ctypes.CDLL(sys.argv[1]).enter()
def caller(): helper()
caller()
"""
NAMELESS = r"libnameless\.so\+0x\w+"


@pytest.fixture
def target(system_python):
    library = build("libnameless.so", "nameless.c", "-shared", "-fPIC", "-s", "-fno-optimize-sibling-calls")
    with Target(system_python.path, "-c", SCRIPT, library) as started:
        yield started.wait_until_blocked()


def frames_in(text):
    return " ".join(re.findall(r"^(?:[> ]#\d+ *)?  (?:c  |py ) (\S+)", text, re.M))


def text_of(target, *options):
    return frames_in(run(PSTACK, *options, target.pid).stdout)


def test_text_folds_what_json_marks(target):
    assert re.fullmatch(rf"\S+ {NAMELESS} enter helper caller <module>", text_of(target))
    for option in "--raw-names", "--all-frames":
        assert re.match(rf"(\S+ ){{2,}}({NAMELESS} ){{3}}enter ", text_of(target, option))
    readable, raw = main_thread(target)["frames"], main_thread(target, "--raw-names")["frames"]
    assert [{key: frame[key] for key in frame.keys() - {"folded"}} for frame in readable] == raw
    assert sum("folded" not in frame for frame in readable) == len(text_of(target).split())


@pytest.mark.pythons("system", "conda-3.14")
def test_a_wait_for_a_lock_is_two_lines(python):
    script = "import threading; lock = threading.Lock(); lock.acquire(); print(flush=True); lock.acquire()"
    # In Debian's 3.13, lock.acquire ends in a tail call and so has no frame.
    lines = 2 if python.version == (3, 13) else 3
    with Target(python.path, "-c", script).wait_until_blocked() as blocked:
        assert len(text_of(blocked).split()) == lines and len(text_of(blocked, "--raw-names").split()) > 4


def test_hiding_in_a_dump(target):
    options = "--hide", "^help", "--hide", r"nameless\.so|libc"
    assert text_of(target, *options) == "caller <module>"
    assert names(main_thread(target, *options)) == ["caller", "<module>"]
    assert text_of(target, "--hide", "<string>").endswith(" enter")
    shell = run(PSTACK, "-i", *options, target.pid, input="bt\nsample 200ms wall\n").stdout
    assert frames_in(shell).startswith("caller <module>") and "samples in" in shell and "helper  " not in shell
    assert run(PSTACK, "-i", "--hide", ".", target.pid, input="bt\nup\nlist\n").stderr.count("has no frames") == 3


@pytest.mark.ways("ptrace")
def test_folding_and_hiding_in_a_profile(target):
    def only_stack(*options):
        (stack,) = sample_at_least(1, target, "--mode", "wall", *options, seconds=0.05)
        return " ".join(functions(stack))
    assert re.fullmatch(rf"<module> caller helper enter {NAMELESS} \S+", only_stack())
    assert re.match(rf"<module> caller helper enter ({NAMELESS} ){{3}}\S+ \S+", only_stack("--raw-names"))
    assert only_stack("--hide", "^(caller|lib.*)$") == "<module> helper"
    assert only_stack("--hide", ".") == "<hidden frames>"
    with Terminal(SAMPLER, "-p", target.pid, "--top", "--mode", "wall", "--hide", "^lib|<module>") as terminal:
        terminal.wait_for(r"100.0% +100.0% +\S+ +py +helper .*\n +0.0% +100.0% +\S+ +py +caller .*\n\s*\n")


@pytest.mark.parametrize("program", [PSTACK, SAMPLER], ids=lambda path: path.name)
def test_a_bad_expression_is_refused(program):
    for expression, complaint in ("a(", "'a(' is not an extended regular expression: "), ("", "an empty"):
        result = run(program, "--hide", expression, *["-p"] * (program == SAMPLER), 2**31 - 1, check=False)
        assert result.returncode == 2 and f"--hide: {complaint}" in result.stderr


def test_folding_and_hiding_in_gdb(gdb, target):
    folded, _, hidden, refusal, kept, _, _, raw = run_gdb(
        gdb, ["-p", target.pid], "bt", "set mixed hide ^(helper|enter)$", "bt", "set mixed hide a(", "show mixed hide",
        "set mixed hide", "set mixed raw-names on", "bt")
    assert [len(re.findall(r"\?\? .*libnameless", text)) for text in (folded, hidden, raw)] == [1, 1, 3]
    assert " in enter ()" in folded and "enter" not in hidden
    assert "[py] helper" in folded and "[py] helper" not in hidden and "[py] caller" in hidden and "[py] helper" in raw
    assert "not an extended regular expression" in refusal and "^(helper|enter)$" in kept


@pytest.mark.ways("ptrace")
def test_a_profile_adds_up_the_interpreters_nameless_code(system_python):
    def leaves(*options, until):
        def found(stacks):
            return {stack[-1] for stack in stacks}
        return found(sample_at_least(200, busy, *options, seconds=0.1, until=lambda stacks: until(found(stacks))))

    def offsets(found):
        return [name for name in found if re.fullmatch(r"python[\d.]+\+0x\w+", name)]
    script = "print(flush=True)\nwhile True: {f'{i:.2f}': [i] * 3 for i in range(1000)}"
    with Target(system_python.path, "-c", script).wait_until_spinning() as busy:
        assert not offsets(leaves(until=lambda found: "<unnamed interpreter code>" in found))
        assert "<unnamed interpreter code>" not in leaves("--raw-names", until=lambda found: len(offsets(found)) > 1)
