"""Steps through an extension in which a binding's code surrounds the user's."""

import re

import pytest

from harness import build, line_of
from stepping import debug, marked, stop_in


@pytest.mark.slowest
@pytest.mark.parametrize("remote", [False, pytest.param(True, marks=pytest.mark.needs("gdbserver"))])
def test_steps_show_only_the_users_code(gdb, system_python, remote):
    library = build("bound.so", "bound.c", "-g", "-O0", "-shared", "-fPIC")
    calls, calls_again, called_back = (marked(*place, script="bound.py") for place in (
        ("main", "calls"), ("main", "calls again"), ("callback", "is called back")))
    script = [
        ("mixed break main", None), ("continue", calls), ("mixed step", "body begins"), ("mixed step", "counts"),
        ("mixed step", "calls back"), ("mixed step", called_back), ("mixed step", "goes on"),
        ("mixed next", "signals"), ("handle SIGUSR1 nopass", None), ("mixed next", None), ("mixed next", "body ends"),
        ("mixed next", None), ("mixed next", calls_again), ("mixed step", "body begins"),
        (f"break bound.c:{line_of('bound.c', '// calls back')}", None), ("mixed next 5", None),
        ("mixed step", called_back), ("mixed finish", "goes on"), ("handle SIGUSR1 nostop noprint", None),
        ("mixed finish", calls_again), ("show suppress-cli-notifications", None)]
    outputs = debug(gdb, system_python, f"bound.py {library}", *(command for command, _ in script), remote=remote)
    for number, ((command, stop), output) in enumerate(zip(script, outputs)):
        assert not stop or stop_in(output) == stop, (number, command, output)
        assert not re.search(r"(__pyx_pw|__Pyx)_\w+ \(", output), (number, command, output)
    signalled, counted = outputs[9], outputs[15]
    assert "SIGUSR1" in signalled and "#0 " in signalled
    assert "// counts" in counted and "Breakpoint 1, " in counted and "// goes on" not in counted
    assert "is off" in outputs[-1]
