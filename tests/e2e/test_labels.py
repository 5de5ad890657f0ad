"""pprof's labels. Pyroscope makes a series for each set of text labels, and allows only so many."""

import os
import re

import pytest

import matrix
from harness import SAMPLER, SCRATCH, Target, run

THREADS = 20


@pytest.mark.needs("pprof")
def test_sets_of_labels_need_not_grow_with_the_threads(system_python, tmp_path):
    def label_sets(*options):
        run(SAMPLER, "-p", target.pid, "-d", 0.1, "--mode", "wall", "-o", tmp_path / "out.pprof", *options)
        text = run(matrix.GO, "tool", "pprof", "-raw", tmp_path / "out.pprof",
                   env={**os.environ, **matrix.GO_ENVIRONMENT, "PPROF_TMPDIR": str(SCRATCH)}).stdout
        assert "Event.wait" in text
        return set(re.findall(r"^ +(\w+:\[.*)", text, re.M))
    script = (f"import threading\nfor _ in range({THREADS}):\n"
              "    threading.Thread(target=threading.Event().wait, name='worker').start()\nprint(flush=True)\ninput()")
    with Target(system_python.path, "-c", script).wait_until_blocked() as target:
        assert len(label_sets()) == THREADS + 1
        assert label_sets("--labels", "none") == set()
        assert label_sets("--labels", "Thread,PID") == {f"pid:[{target.pid}] thread:[{name}]"
                                                        for name in ("MainThread", "worker")}


@pytest.mark.parametrize("labels, message", [("pid,name", "unknown label 'name': use pid, tid or thread"),
                                             ("", "unknown label ''"), ("none", "goes with the format pprof")])
def test_bad_usage(labels, message):
    result = run(SAMPLER, "--labels", labels, "--", "true", check=False)
    assert result.returncode == 2 and message in result.stderr
