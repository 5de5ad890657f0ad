"""With too few file descriptors, the result is right or the message says that they ran out."""

import itertools
import re

import pytest

from harness import PSTACK, SAMPLER, Target, run, start_hang, timeless, wait_until

SHORTAGE = re.compile("ran out of file descriptors|Too many open files")
FEWEST = 4  # the dynamic linker needs one beside the standard three
# Threads keep descriptors only up to half the limit, so a higher limit can fail where a lower one did not.
SUCCESSES = 5


def sweep(command, is_whole):
    """Runs the command under each limit, until there is enough to spare."""
    successes = 0
    for limit in itertools.count(FEWEST):
        result = run("prlimit", f"--nofile={limit}:{limit}", *command, check=False)
        print(limit, result.returncode, result.stderr)
        assert result.returncode in (0, 1, 126) and limit < 200
        if SHORTAGE.search(result.stderr):
            assert not re.search("has ended|no such process|is ending|no Python|--sysroot|CAP_", result.stderr)
            successes = 0
        else:
            assert result.returncode == 0 and is_whole(result.stdout)
            successes += 1
        if successes == SUCCESSES:
            assert limit >= FEWEST + SUCCESSES
            return


def test_dump(system_python, tmp_path):
    with start_hang(system_python, "descriptors", tmp_path).wait_until_blocked() as target:
        command = PSTACK, "--source", "--locals", "--tasks", target.pid
        whole = timeless(run(*command).stdout)
        sweep(command, lambda output: timeless(output) == whole)


@pytest.mark.ways
def test_dump_of_a_running_thread(system_python, capture):
    with system_python.start("chain.py", "spin").wait_until_spinning() as target:
        sweep([PSTACK, "--capture", capture, target.pid],
              lambda output: re.search(r"spin_forever .*native\.c", output) and "produce" in output)


@pytest.mark.needs("gcore")
def test_core(system_python, tmp_path):
    with system_python.start("chain.py", "read").wait_until_blocked() as target:
        run("gcore", "-o", tmp_path / "core", target.pid)
    command = PSTACK, "--source", "--core", tmp_path / f"core.{target.pid}"
    whole = run(*command).stdout
    sweep(command, lambda output: output == whole)


@pytest.mark.ways
def test_profile(system_python, capture):
    with system_python.start("chain.py", "read").wait_until_blocked() as target:
        options = "-p", target.pid, "--mode", "wall", "-d", 0.05, "-f", "folded", "--capture", capture
        # On a busy machine so short a recording may have no sample.
        sweep([SAMPLER, *options], lambda output: not output or ("through_c" in output and "gap" not in output))


def family_script(children):
    """Each child prints a line, and ends when the input does."""
    return "exec 3<&0; " + "sh -c 'echo; read line' <&3 & " * children + "wait"


def test_recording_that_has_used_up_the_descriptors_is_written(tmp_path):
    command = ("prlimit", "--nofile=25:25", SAMPLER, "--subprocesses", "--capture", "ptrace", "-o",
               tmp_path / "profile.html", "-d", "1", "--", "sh", "-c", family_script(30))
    errors = tmp_path / "errors"
    with errors.open("w") as stream, Target(*command, stderr=stream):
        wait_until(lambda: (tmp_path / "profile.html").exists() or "cannot write" in errors.read_text(), "it writes")
    assert "cannot write" not in errors.read_text()


def test_family():
    with Target("sh", "-c", family_script(1)) as target:
        sweep([PSTACK, "--subprocesses", target.pid], lambda output: output.count("Process ") == 2)
        sweep([SAMPLER, "-p", target.pid, "--subprocesses", "--mode", "wall", "-d", 0.03, "-f", "folded", "--capture",
               "ptrace"], lambda output: len({line.split(";")[0] for line in output.splitlines()}) in (0, 2))
