"""Waits for a file's lock, and to open a file; and for how long a thread has not run."""

import json
import re
import time
from pathlib import Path

import pytest

from harness import AS_NOBODY, PSTACK, SCRATCH, Target, build, dump, for_anyone, run, wait_for_dump, wait_until

CASES = 16
HELD = {"flock": "plain", "heir": "inherited", "low": "ranges", "middle": "ranges", "high": "ranges",
        "ofd": "described", "upgrade": "upgraded"}


def waits_by_name(pid):
    def look():
        threads = json.loads(run(PSTACK, "--json", "--python-only", pid).stdout)["threads"]
        waits = {thread["name"]: thread.get("waits_for", {}) for thread in threads[1:]}
        if sum(wait.get("kind") in ("file_lock", "open", "child") for wait in waits.values()) < CASES:
            return None
        # On a busy machine the search for holders can run out of time.
        return ("more" in waits["shared"]["text"] and
                all("held by" in waits[case]["text"] for case in (*HELD, "link", "own", "device")) and waits)
    return wait_until(look, "all threads wait, and holders are found")


def inner_id(pid):
    return int(re.search(r"NSpid:.*\t(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def check_locks(waits, holders, directory):
    for case, file in HELD.items():
        wait = waits[case]
        assert (wait["kind"], wait["path"]) == ("file_lock", f"{directory}/{file}")
        assert inner_id(wait["process"]) == holders[case], case
        assert wait["text"] == f"waits for a lock on {directory}/{file} held by process {wait['process']} (python3)"
    assert waits["link"]["process"] == waits["child"]["process"] == waits["flock"]["process"]
    assert inner_id(waits["device"]["process"]) == holders["device"]
    assert waits["child"]["pid"] == holders["flock"]
    assert waits["shared"]["text"].endswith("(python3) and 1 more") and "process" not in waits["shared"]
    assert waits["own"]["text"].endswith("held by this process") and "process" not in waits["own"]


def test_locks_and_paths(system_python, tmp_path):
    with system_python.start("file_waits.py", tmp_path) as target:
        waits = waits_by_name(target.pid)
        check_locks(waits, json.loads(target.greeting), tmp_path)
        text = run(PSTACK, "--no-group", target.pid).stdout
    assert [(waits[case]["kind"], waits[case]["path"]) for case in ("openat", "in_directory", "open", "openat2")] == [
        ("open", path) for path in (f"{tmp_path}/fifo", f"{tmp_path}/other\nfifo", "fifo", "./fifo")]
    assert f"blocked in openat, waits to open {tmp_path}/other\\x0afifo" in text


@pytest.mark.needs("root", "unshare")
def test_locks_in_a_container(system_python, tmp_path):
    """With layers on two file systems, stat gives a device that the kernel's locks do not have."""
    mount = """cd "$0" && mkdir lower layer merged && touch lower/ranges lower/shared && mount -t tmpfs none layer &&
        mkdir layer/upper layer/work &&
        mount -t overlay -o lowerdir=lower,upperdir=layer/upper,workdir=layer/work none merged && exec "$@" """
    wrapper = ["unshare", "--pid", "--mount", "--fork", "--kill-child", "sh", "-c", mount, tmp_path]
    with system_python.start("file_waits.py", "merged", wrapper=wrapper) as target:
        check_locks(waits_by_name(target.proc("children").strip()), json.loads(target.greeting), tmp_path / "merged")


@pytest.mark.needs("root", "setpriv")
@pytest.mark.parametrize("call, words", [("flock", "that process {} took"), ("lockf", "held by process {} (python3)")])
def test_holder_of_another_user(system_python, call, words):
    pstack = for_anyone(PSTACK)
    path = SCRATCH / f"held-by-{call}"
    path.touch()
    path.chmod(0o666)
    take = f"import fcntl; file = open('{path}', 'w'); fcntl.{call}(file, fcntl.LOCK_EX)"
    with Target(system_python.path, "-c", f"{take}; print(flush=True); input()") as holder, \
            Target(*AS_NOBODY, system_python.path, "-c", f"print(flush=True); {take}") as waiter:
        text = f"waits for a lock on {path} {words.format(holder.pid)}"
        wait_until(lambda: text in run(*AS_NOBODY, pstack, waiter.pid).stdout, "the holder is named")


SLEEPERS = """
import os, sys, threading
def wait(cpu, fd):
    os.sched_setaffinity(0, [cpu])
    while os.read(fd, 1):
        pass
cpus = sorted(os.sched_getaffinity(0))
pipes = [os.pipe() for _ in range(2)]
for cpu, (fd, _) in zip([cpus[0], cpus[-1]], pipes):
    threading.Thread(target=wait, args=(cpu, fd), daemon=True).start()
print(flush=True)
for line in sys.stdin:
    os.write(pipes[0][1], b"!")
    print(flush=True)
"""


@pytest.mark.skipif(not Path("/proc/self/sched").exists(), reason="the kernel does not tell")
def test_time_without_running(system_python):
    def timed_dump(*options):
        return wait_for_dump(target, lambda process: all("idle_us" in thread for thread in process["threads"]),
                             *options)["threads"]
    start = time.monotonic()
    with Target(system_python.path, "-c", SLEEPERS).wait_until_blocked() as target:
        # Without native frames no thread is stopped, so nothing but the time changes.
        first = timed_dump("--python-only")
        assert [(thread["cpu_us"], thread["switches"]) for thread in first] == [
            (target.run_time(thread["tid"]) // 1000, target.times_scheduled(thread["tid"])) for thread in first]
        time.sleep(2)  # the least that text shows; to look meanwhile would only cost CPU time

        def text():
            return run(PSTACK, "--python-only", target.pid).stdout
        wait_until(lambda: re.search(r"\n2 threads .*; none has run for \d+ s\n", text()), "text shows the time")
        woken_at = time.monotonic()
        target.ask()
        target.wait_until_blocked()
        by_tid = {thread["tid"]: thread for thread in timed_dump("--python-only")}
        _, woken, undisturbed = (by_tid[tid] for tid in target.tids())
        assert woken["idle_us"] / 1e6 <= time.monotonic() - woken_at
        assert woken["idle_us"] / 1e6 < undisturbed["idle_us"] / 1e6 <= time.monotonic() - start
        shown = re.search(r"\n2 threads .*?(?:none has run for (\d+) s)?\n", text())[1]
        assert int(shown or 0) <= time.monotonic() - woken_at


@pytest.mark.skipif(not Path("/proc/self/sched").exists(), reason="the kernel does not tell")
def test_our_stop_does_not_shorten_the_time():
    with Target(build("unread_output", "unread_output.c", "-O0")) as target:
        def tells_of_time_before_stop():
            before = target.wait_until_blocked().times_scheduled()  # which has seen it sleep for 20 ms
            (thread,) = dump(target, "--capture", "ptrace")["threads"]
            assert thread["switches"] == before < target.times_scheduled()
            return thread.get("idle_us", 0) >= 20_000
        wait_until(tells_of_time_before_stop, "a dump has the time")
