"""What a core says of why its process died."""

import json

import pytest

from harness import CPU, PSTACK, Target, build, dumping_core_in, run, run_gdb, wait_for_core

pytestmark = [pytest.mark.kernel_cores, pytest.mark.needs("prlimit")]


def core_of(target, directory):
    with target:
        target.process.stdin.write(b"\n")
        core = wait_for_core(target, directory)
    return core, json.loads(run(PSTACK, "--json", "--core", core).stdout)


def die(how, directory, *flags):
    return core_of(Target(*dumping_core_in(directory), build("last_words", "last_words.c", *flags), how), directory)


@pytest.mark.parametrize("how, flags, words", [
    ("assert", (), """main: Assertion `strcmp(how, "assert") != 0' failed."""),
    ("double_free", (), "double free detected in tcache 2"),
    ("double_free", ("-static",), "double free detected in tcache 2")], ids=["assert", "heap", "static"])
def test_abort_message(how, flags, words, tmp_path):
    core, process = die(how, tmp_path, *flags)
    assert process["abort_message"].endswith(words)
    assert run(PSTACK, "--core", core).stdout.split("\n")[1] == f"Abort message: {process['abort_message']}"


@pytest.mark.slow
def test_abort_message_in_gdb(gdb, tmp_path):
    core, process = die("assert", tmp_path)
    (text,) = run_gdb(gdb, [build("last_words", "last_words.c"), core], "mixed threads")
    assert text.startswith(f"Abort message: {process['abort_message']}\n")


# Arm ignores the top byte of an address, and x86-64 refuses such an address without telling it.
@pytest.mark.parametrize("how, address", [("fault", "0x2222"), ("sent", None),
                                          ("not_canonical", "0x0" if CPU == "aarch64" else None)])
def test_address_is_never_that_of_an_earlier_fault(how, address, tmp_path):
    _, process = die(how, tmp_path)
    (thread,) = process["threads"]
    assert (thread["signal"], thread.get("fault_address")) == ("SIGSEGV", address) and "abort_message" not in process
    assert any(frame.get("signal") for frame in thread["frames"])


@pytest.mark.pythons("system", "conda-3.14")
def test_fault_address_under_faulthandler(python, tmp_path):
    target = python.start("crash.py", 0, wrapper=dumping_core_in(tmp_path), options=["-X", "faulthandler"])
    crashed = core_of(target, tmp_path)[1]["threads"][0]
    assert (crashed["signal"], crashed["fault_address"]) == ("SIGSEGV", "0x1234")
    assert any(frame.get("signal") for frame in crashed["frames"])
