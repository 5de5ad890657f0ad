"""What a dump of many waiting threads costs, counted in system calls."""

import re

import pytest

from harness import PSTACK, Target, dump, main_thread, names, only, run

THREADS = 100


def reads_for_a_thread(target, tmp_path):
    log = tmp_path / "calls"
    run("strace", "-f", "-o", log, "-e", "trace=process_vm_readv", "-e", "verbose=none", PSTACK, target.pid,
        env={"ASAN_OPTIONS": "detect_leaks=0"})  # the leak checker is a tracer itself
    return len(re.findall(r"process_vm_readv\(", log.read_text())) / THREADS


@pytest.mark.needs("strace")
@pytest.mark.parametrize("wait", ["lock", "ctypes"])
def test_threads_in_the_same_code_are_read_in_few_calls(system_python, wait, tmp_path):
    with system_python.start("waiting_crowd.py", THREADS, wait).wait_until_blocked() as target:
        assert reads_for_a_thread(target, tmp_path) < 16
        runs_before = [target.times_scheduled(tid) for tid in target.tids()]
        threads = dump(target)["threads"]
        assert [target.times_scheduled(tid) for tid in target.tids()] == runs_before
    assert len(threads) == THREADS
    for thread in threads:
        assert thread["complete"] and names(thread).count("descend") == 11
        assert not any(frame.get("guessed") for frame in only(thread, "native"))


def test_name_cannot_pass_for_a_state(system_python):
    script = "import time; open('/proc/self/comm', 'w').write('a) T (b) D c'); print(flush=True); time.sleep(1000)"
    with Target(system_python.path, "-c", script).wait_until_blocked() as target:
        assert target.proc("comm") == "a) T (b) D c\n"
        assert main_thread(target)["state"] == "blocked"
        assert main_thread(target.stop())["state"] == "stopped"
