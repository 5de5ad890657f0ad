"""The system's own GDB, which in Debian 11 is too old for the plugin."""

import re

import pytest

from harness import gdb_command, run


@pytest.mark.needs("gdb")
def test_the_systems_gdb_loads_the_plugin_or_is_told_the_minimum():
    major = int(re.search(r" (\d+)\.\d+\S*$", run("gdb", "--version").stdout.split("\n")[0])[1])
    result = run(*gdb_command("gdb", "-batch", "-ex", "help mixed"), check=False)
    output = result.stdout + result.stderr
    assert "Traceback" not in output and ("the plugin needs GDB 12 or later" in output) == (major < 12)
    assert ("mixed threads" in output) == (major >= 12)
