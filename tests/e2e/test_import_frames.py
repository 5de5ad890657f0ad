"""importlib's frames read as "import NAME"."""

import json
import re

import pytest

from harness import PSTACK, functions, has_seen, main_thread, only, run, run_gdb, sample_at_least

NESTED = ["<module>", "import inner.blätter", "<module>", "import outer.middle", "<module>", "import outer",
          "import outer.never_reached", "<module>"]


def shown(thread):
    return [frame.get("readable", frame)["function"] for frame in only(thread, "python") if not frame.get("folded")]


@pytest.mark.slow
@pytest.mark.since(3, 6)
def test_each_import_is_one_frame_with_the_modules_name(python, tmp_path):
    with python.start("importing.py", "nested", tmp_path).wait_until_blocked() as target:
        thread = main_thread(target)
        raw = main_thread(target, "--raw-names")
        text = run(PSTACK, target.pid).stdout
    assert shown(thread) == NESTED
    assert shown(raw) == [frame["function"] for frame in only(thread, "python")]
    assert shown(raw).count("_find_and_load") == 4
    assert "import outer.middle" in text and "importlib" not in text


@pytest.mark.pythons("system")
def test_importlib_without_a_name_is_plain_import(python, tmp_path):
    with python.start("importing.py", "reload", tmp_path).wait_until_blocked() as target:
        assert shown(main_thread(target)) == ["<module>", "import", "reload", "<module>"]


@pytest.mark.pythons("system", "conda-3.8", "conda-3.14t")
def test_a_wait_for_another_threads_import_names_the_module(python, tmp_path):
    with python.start("importing.py", "rival", tmp_path).wait_until_blocked() as target:
        assert shown(main_thread(target)) == ["import slow", "<module>"]


@pytest.mark.slow
@pytest.mark.pythons("system", "conda-3.6", "conda-3.10", "conda-3.12", "conda-3.14t", "conda-3.15")
def test_a_profile_never_gives_an_import_anothers_name(python, tmp_path):
    wanted = [f"import {kind}{number}" for kind in ("turn", "part") for number in range(4)]
    with python.start("importing.py", "turns", tmp_path) as target:
        stacks = sample_at_least(500, target, "--python-only", seconds=0.2, until=has_seen(*wanted))
    nameless = 0
    for stack, count in stacks.items():
        assert not any("importlib" in frame for frame in stack)
        assert all(name in wanted for name in functions(stack) if name.startswith("import "))
        nameless += count * ("import" in functions(stack)[:-1])
        for caller, frame in zip(stack, stack[1:]):
            if (module := re.match(r"<module> \(.*/(\w+\d)\.py", frame)) and caller != "import":
                assert caller == f"import {module[1]}"
    assert nameless < sum(stacks.values()) / 100


@pytest.mark.pythons("system")
@pytest.mark.parametrize("gdb", ["gdb-system"], indirect=True)
def test_imports_in_gdb_and_in_a_core(python, gdb, tmp_path):
    with python.start("importing.py", "nested", tmp_path).wait_until_blocked() as target:
        backtrace, _ = run_gdb(gdb, ["-p", target.pid], "bt", f"gcore {tmp_path}/core")
    assert re.findall(r"\[py\] (.+?) \(", backtrace) == NESTED and "importlib" not in backtrace
    assert shown(json.loads(run(PSTACK, "--json", "--core", tmp_path / "core").stdout)["threads"][0]) == NESTED
