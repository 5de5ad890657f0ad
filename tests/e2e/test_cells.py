"""A cell of Jupyter or IPython has its number and its source."""

import contextlib
import json
import os
import re
import signal
import types

import pytest

import harness
from harness import PSTACK, Target, main_thread, only, run, sample_at_least, wait_for_dump

DEFINITION = "# coding: latin-1\ndef work():\n    while True: größe = 1\n"


def cell_frames(thread):
    return [(frame["readable"]["function"], frame["readable"]["file"], frame["readable"]["line"])
            for frame in only(thread, "python") if "Cell" in (frame.get("readable", {}).get("file") or "")]


@contextlib.contextmanager
def start_kernel(python, home):
    env = {"HOME": str(home), "IPYTHONDIR": str(home), "JUPYTER_DATA_DIR": str(home)}
    with python.start("kernel_client.py", home, env=env, path=home) as client:
        kernel = types.SimpleNamespace(pid=int(client.greeting), run=lambda cell: client.ask(json.dumps(cell)))
        try:
            yield kernel
        finally:
            os.kill(kernel.pid, signal.SIGKILL)


@pytest.mark.pythons("tooling")
@pytest.mark.ways("ptrace")  # the other follows on the same kernel, which takes long to start
def test_a_kernels_cells_have_numbers_and_source(python, tmp_path, monkeypatch):
    with start_kernel(python, tmp_path) as kernel:
        for cell in DEFINITION, "pass", DEFINITION, "print(flush=True)\nwork()":
            kernel.run(cell)
        expected = [("work", "Cell In[3]", 3), ("<module>", "Cell In[4]", 2)]
        thread = wait_for_dump(kernel, lambda dump: cell_frames(dump["threads"][0]) == expected)["threads"][0]
        result = run(PSTACK, "--source", "--thread", kernel.pid, kernel.pid)
        assert not cell_frames(main_thread(kernel, "--raw-names"))
        profiles = []
        for way in "ptrace", "auto":
            monkeypatch.setattr(harness, "capture", way)
            profiles.append(sample_at_least(20, kernel, seconds=0.1))
    file = only(thread, "python")[0]["file"]
    assert re.search(r"/ipykernel_\d+/\d+\.py$", file) and not os.path.exists(file)
    assert re.search(r"work +Cell In\[3\]:3\n.*while True: größe = 1\n", result.stdout), result.stdout
    assert re.search(r"Cell In\[4\]:2\n.*work\(\)\n", result.stdout) and "ipykernel_" not in result.stderr
    for stacks in profiles:
        assert any(stack[-2:] == ("<module> (Cell In[4]:2)", "work (Cell In[3]:3)") for stack in stacks)


@pytest.mark.pythons("tooling")
def test_ipythons_own_cells_too(python, tmp_path):
    script = ("from IPython import InteractiveShell\nshell = InteractiveShell.instance()\n"
              "for cell in 'import os', 'os.write(1, b\"\\\\n\")\\nos.read(0, 1)': shell.run_cell(cell, True)")
    with Target(python.path, "-c", script, env={"IPYTHONDIR": str(tmp_path)}).wait_until_blocked() as target:
        assert cell_frames(main_thread(target)) == [("<module>", "Cell In[2]", 2)]
        assert re.search(r"Cell In\[2\]:2\n.*os.read\(0, 1\)\n", run(PSTACK, "--source", target.pid).stdout)


@pytest.mark.pythons("tooling")
def test_cells_that_share_a_number_keep_their_own_source(python, tmp_path):
    cells = "import os\ndef wait(): os.write(1, b'\\n'); os.read(0, 1)", "pass\nwait()  # the second cell"
    script = f"import IPython\nfor cell in {cells}: IPython.InteractiveShell.instance().run_cell(cell, False)"
    with Target(python.path, "-c", script, env={"IPYTHONDIR": str(tmp_path)}).wait_until_blocked() as target:
        text = run(PSTACK, "--source", target.pid).stdout
    assert re.search(r"wait +Cell In\[1\]:2\n.*os.read", text), text
    assert re.search(r"<module> +Cell In\[1\] <ipython-input-1-\w+>:2\n.*the second cell", text), text


@pytest.mark.pythons("conda-3.8", "conda-3.14t")
@pytest.mark.parametrize("number", ["7", "1000"])
def test_a_cells_records_on_other_versions(python, number):
    with python.start("fake_ipython.py", number, "0, None, lines, ''").wait_until_blocked() as target:
        assert re.search(rf"Cell In\[{number}\]:2\n.*os.read", run(PSTACK, "--source", target.pid).stdout)


@pytest.mark.pythons("system")
@pytest.mark.parametrize("number", ["None", "-3", "2 ** 40", "[5]"])
def test_a_cell_with_no_number_keeps_its_files_name(python, number):
    with python.start("fake_ipython.py", number, "0, None, lines, ''").wait_until_blocked() as target:
        assert not cell_frames(main_thread(target))


@pytest.mark.pythons("system")
@pytest.mark.parametrize("entry", ["None", "print,", "0, None, 'text', ''", "0, None, [lines[0], 5], ''"])
def test_a_cell_with_no_lines_says_so(python, entry):
    with python.start("fake_ipython.py", 7, entry).wait_until_blocked() as target:
        result = run(PSTACK, "--source", target.pid)
    assert "Cell In[7]:2" in result.stdout and "os.read" not in result.stdout
    assert "cannot read Cell In[7]: its lines were not found" in result.stderr
