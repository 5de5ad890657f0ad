"""The installed manual pages and completions, in man, bash and zsh, against what --help says."""

import os
import re

import pytest

from harness import BUILD, run, wait_until
from matrix import BASH_COMPLETION
from terminal import Terminal

pytestmark = pytest.mark.needs("make")
PROGRAMS = ["pstack-mixed", "poorman-sample"]
SHELLS = [pytest.param(name, marks=pytest.mark.needs(name)) for name in ("bash", "bash-completion", "zsh")]
OPTION = r"(?<![\w-])--?[a-z][a-z-]*"
CLEAR_LINE_AND_SCREEN = "\x15\x0c"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Finds a file by the end of its path, wherever this build was configured to put it."""
    root = tmp_path_factory.mktemp("staged")
    run("make", "install", f"DESTDIR={root}", cwd=BUILD, env={**os.environ, "MAKEFLAGS": ""})
    return lambda pattern: next(root.rglob(pattern))


def options_heading_lines(text):
    return set(re.findall(OPTION, " ".join(re.findall(r"^ +((?:-\w, )?--[a-z-]+)", text, re.M))))


def options_of(program):
    options = options_heading_lines(run(BUILD / "bin" / program, "--help").stdout)
    assert {"-h", "--help", "--python-only"} <= options
    return options


def options_by_group(text, heading):
    """In order, each heading that has options under it, with those options."""
    parts = re.split(heading, text, flags=re.M)
    groups = [(title, re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", body, re.M))
              for title, body in zip(parts[1::2], parts[2::2])]
    return [(title, options) for title, options in groups if options]


@pytest.mark.needs("groff")
@pytest.mark.parametrize("program", PROGRAMS)
def test_manual_page(installed, program):
    page = run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=400n", installed(f"man1/{program}.1")).stdout
    assert options_heading_lines(page) == options_of(program)
    groups = options_by_group(run(BUILD / "bin" / program, "--help").stdout, r"^(\w.*):$")
    assert sum(len(options) for _, options in groups) == sum(option.startswith("--") for option in options_of(program))
    assert options_by_group(page, r"^ {3}(\w.*)$") == groups
    assert "@" not in page
    documents = installed("example.c").parent
    named = re.findall(r"[\w-]+\.md\b", page)
    assert named and all((documents / name).exists() for name in named)


@pytest.fixture(params=SHELLS)
def shell(request, installed, tmp_path):
    (tmp_path / "some.core").touch()
    (tmp_path / "subdirectory").mkdir()
    bash = ["bash", "--norc", "+o", "history"]
    show_all = "bind 'set show-all-if-ambiguous on'"
    scripts = installed("completions/pstack-mixed").parent
    command, setup = {
        "bash": (bash, f"{show_all}; . {scripts}/pstack-mixed; . {scripts}/poorman-sample"),
        "bash-completion": (bash, f"{show_all}; BASH_COMPLETION_USER_DIR={scripts.parent}; . {BASH_COMPLETION}"),
        "zsh": (["zsh", "-f"], f"bindkey -e; unsetopt list_ambiguous; fpath=({installed('_pstack-mixed').parent} "
                               "$fpath); autoload compinit; compinit -u -D"),
    }[request.param]
    with Terminal(*command, columns=160, lines=50, env={"HOME": str(tmp_path), "INPUTRC": "/dev/null"}) as terminal:
        terminal.type(f"cd; PS1='> '; {setup}; echo $((6 * 7))!\n")
        terminal.wait_for(r"42!\n>")
        yield terminal


def press_tab_after(shell, line):
    shell.type(CLEAR_LINE_AND_SCREEN)
    shell.wait_for(r"\A>\s*\Z")
    shell.type(f"{line}\t")


def test_completion(shell):
    for program in PROGRAMS:
        options = options_of(program)
        press_tab_after(shell, f"{program} -")
        wait_until(lambda: set(re.findall(OPTION, shell.text())) == options, f"{program}'s options are offered")

    for typed, rest in [("pstack-mixed --pyt", "hon-only"), ("pstack-mixed --color=ne", "ver"),
                        ("pstack-mixed --core so", "me.core"), ("pstack-mixed --core=so", "me.core"),
                        ("pstack-mixed --sysroot s", "ubdirectory/"), ("poorman-sample --mode w", "all"),
                        ("poorman-sample --format=sp", "eedscope"), ("poorman-sample -o so", "me.core"),
                        ("poorman-sample -d 1 -- sha256s", "um"), ("poorman-sample -- cat so", "me.core")]:
        press_tab_after(shell, typed)
        shell.wait_for(re.escape(typed + rest))

    pid = str(shell.process.pid)
    for typed in "pstack-mixed --json", "poorman-sample -p":
        press_tab_after(shell, f"{typed} {pid[:-1]}")
        shell.wait_for(rf"\b{pid}\b")
