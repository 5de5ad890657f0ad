"""Bad data ends a walk, not the tool. tests/fuzz has the parsers."""

import os
import shutil
import signal

import pytest

from harness import PSTACK, dump, finish, main_thread, names, open_files, run, start_sampler, wait_until


@pytest.mark.pythons("system", "conda-3.8", "conda-3.14")
def test_smashed_stack(python):
    with python.start("vandal.py", "stack") as target:
        assert "victim" in names(main_thread(target.wait_until_blocked()))
        gaps = 0
        for _ in range(15):
            assert target.ask() == "done"
            victim, vandal = dump(target.wait_until_blocked(), "--locals")["threads"]
            assert "serve" in names(vandal) and vandal["complete"]
            gaps += not victim["complete"]
            # 3.11 keeps the head of its list, and later versions some links, on the C stack.
            assert "victim" in names(victim) or python.version >= (3, 11)
    assert gaps


def test_absurd_lengths(system_python):
    with system_python.start("vandal.py", "lengths") as target:
        for _ in range(5):
            target.wait_until_blocked().ask()
            victim = main_thread(target, "--locals", "--source")
            assert "native_stay" in names(victim) and not victim["complete"]


@pytest.mark.parametrize("size", [0, 100, 4096, 12000])
def test_library_cut_short_while_we_read_it(system_python, tmp_path, size):
    library = shutil.copy(system_python.extension(), tmp_path)
    with system_python.start("vandal.py", "stack", path=tmp_path).wait_until_blocked() as target:
        with start_sampler(target, "--mode", "wall") as sampler:
            wait_until(lambda: library in open_files(sampler), "it is open")
            os.truncate(library, size)
            sampler.send_signal(signal.SIGINT)
            finish(sampler)
        assert "victim" in names(main_thread(target))


def test_file_beyond_the_limit_is_refused_at_once(system_python, tmp_path):
    library = shutil.copy(system_python.extension(), tmp_path)
    with system_python.start("vandal.py", "stack", path=tmp_path).wait_until_blocked() as target:
        os.truncate(library, 17 << 30)
        result = run(PSTACK, target.pid)
    assert "victim" in result.stdout and "gap" not in result.stdout and "File too large" in result.stderr
