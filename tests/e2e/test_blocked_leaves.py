"""On Arm a leaf keeps its return address in a register, which /proc does not tell."""

import pytest

from harness import Target, build, dump, main_thread, names, only

pytestmark = pytest.mark.cpu("aarch64")
LIBRARY_WAITS = ["read", "poll", "sleep", "epoll_wait", "socket"]
# syscall() is a leaf that anyone can call.
RAW_WAIT = """
import ctypes, select
EPOLL_PWAIT = 22
def wait():
    events = select.epoll()
    print(flush=True)
    ctypes.CDLL(None).syscall(EPOLL_PWAIT, events.fileno(), ctypes.create_string_buffer(16), 1, -1, None, 8)
wait()
"""


def callers(thread):
    """The innermost pc is left out, since a stop sets it back."""
    return [(frame["kind"], frame.get("pc"), frame.get("guessed")) for frame in thread["frames"][1:]]


def check_whole_without_a_stop(target):
    runs = [target.times_scheduled(tid) for tid in target.wait_until_blocked().tids()]
    threads = dump(target, "--all-frames", "--capture", "ptrace")["threads"]
    assert [target.times_scheduled(tid) for tid in target.tids()] == runs
    stopped = dump(target.stop(), "--all-frames", "--no-cache", "--capture", "ptrace")["threads"]
    assert all(thread["complete"] for thread in threads)
    assert [callers(thread) for thread in threads] == [callers(thread) for thread in stopped]
    # The signal ends a call that has sent a part of its data.
    assert [thread.get("syscall") for thread in stopped] == [
        None if thread["syscall"] in ("write", "sendto") else thread["syscall"] for thread in threads]


@pytest.mark.parametrize("name", ["system", "debian-3.15"])
def test_waits_of_python_threads_need_no_stop(load_python, name):
    with load_python(name).start("every_wait.py") as target:
        check_whole_without_a_stop(target)


def check_waits_of_one_thread(*flags):
    for how in LIBRARY_WAITS:
        with Target(build("stacks", "stacks.c", "-pthread", *flags), "plain", how) as target:
            check_whole_without_a_stop(target)


def test_waits_of_a_single_thread_need_no_stop():
    check_waits_of_one_thread()


def test_leaf_with_several_callers_needs_no_stop(newer_libc):
    check_waits_of_one_thread(*newer_libc)


def test_exported_leaf_is_stopped_where_that_is_safe():
    with Target(build("stacks", "stacks.c", "-pthread"), "plain", "futex").wait_until_blocked() as target:
        thread = main_thread(target, "--capture", "ptrace")
        assert target.wait_until_blocked().process.poll() is None
    assert thread["complete"] and names(thread)[:3] == ["syscall", "leaf", "inner"]
    assert not any(frame.get("guessed") for frame in thread["frames"])


def test_exported_leaf_has_a_gap_where_a_stop_would_show(system_python):
    with Target(system_python.path, "-c", RAW_WAIT).wait_until_blocked() as target:
        runs_before = target.times_scheduled()
        thread = main_thread(target, "--capture", "ptrace")
        assert target.times_scheduled() == runs_before
    assert names(thread)[:2] == ["syscall", "<gap>"] and "a register is needed" in only(thread, "gap")[0]["reason"]
    assert [frame["function"] for frame in only(thread, "python")] == ["wait", "<module>"]


@pytest.mark.needs("bpf")
def test_kernel_gives_the_return_address_of_an_exported_leaf(system_python):
    with Target(system_python.path, "-c", RAW_WAIT).wait_until_blocked() as target:
        runs_before = target.times_scheduled()
        assert main_thread(target)["complete"] and target.times_scheduled() == runs_before
