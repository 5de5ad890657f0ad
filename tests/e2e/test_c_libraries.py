"""What a thread waits for does not depend on how its C library makes the call."""

import signal

import pytest

from harness import CPU, Target, build, dump, is_subsequence, main_thread, names

POLL, RESTART_SYSCALL = {"x86_64": ("poll", 219), "aarch64": ("ppoll", 128)}[CPU]
CALLS = {"poll_one": [POLL], "poll_many": [POLL], "sleep": ["nanosleep", "clock_nanosleep"],
         "sleep_by_clock": ["clock_nanosleep"], "futex_private": ["futex"], "futex_shared": ["futex"],
         "lock": ["futex"], "join": ["futex"]}


def check_timed_waits(*command, knows_mutexes=True):
    with Target(*command) as target:
        target.wait_until_blocked().stop().process.send_signal(signal.SIGCONT)
        target.wait_until_blocked()
        restarted = [tid for tid in target.tids() if target.proc("syscall", tid).startswith(f"{RESTART_SYSCALL} ")]
        main, *others = dump(target)["threads"]
    threads = {thread["name"]: thread for thread in others}
    # ppoll starts afresh instead.
    assert len(restarted) == sum(calls != ["ppoll"] for calls in CALLS.values())
    assert not {name: thread["syscall"] for name, thread in threads.items() if thread["syscall"] not in CALLS[name]}
    for name in "poll_one", "poll_many":
        assert [descriptor["fd"] for descriptor in threads[name]["waits_for"]["descriptors"]] == [0]
    assert main["waits_for"] == {**main["waits_for"], "kind": "join", "tid": threads["join"]["tid"]}
    joiner = threads["join"]["waits_for"]
    assert (joiner["kind"], joiner["tid"], joiner["timeout"]) == ("join", threads["poll_one"]["tid"], True)
    assert not knows_mutexes or threads["lock"]["waits_for"]["tid"] == main["tid"]
    assert "waits_for" not in threads["futex_private"] and "waits_for" not in threads["futex_shared"]


@pytest.mark.parametrize("arguments", [[], ["raw"]], ids=["wrappers", "syscall"])
def test_timed_waits_after_a_stop(arguments):
    check_timed_waits(build("timed_waits", "timed_waits.c", "-pthread"), *arguments)


def test_timed_waits_and_joins_on_a_newer_glibc(newer_libc):
    check_timed_waits(build("timed_waits", "timed_waits.c", "-pthread", *newer_libc))


@pytest.mark.needs("musl-gcc")
def test_timed_waits_and_joins_on_musl():
    check_timed_waits(build("timed_waits", "timed_waits.c", compiler="musl-gcc"), knows_mutexes=False)


@pytest.mark.cpu("aarch64")
@pytest.mark.needs("musl-gcc")
@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_functions_of_musl_that_never_return_have_callers(flags):
    with Target(build("waits_at_exit", "waits_at_exit.c", *flags, compiler="musl-gcc")).wait_until_blocked() as target:
        thread = main_thread(target)
    assert thread["complete"] and is_subsequence(["linger", "exit", "leave", "main"], names(thread)), thread
