"""The cached walk, the direct one and GDB's agree at every instruction of a loop."""

import signal

import pytest

from harness import HARDENED, Target, build, gdbs_stacks, walks

# More than one turn of the loop, also without optimisation.
STEPS = 350


@pytest.mark.needs("gcc", "gdb")
@pytest.mark.parametrize("flags", [(), ("-fomit-frame-pointer",), ("-O0",), HARDENED],
                         ids=["plain", "no frame pointers", "unoptimised", "hardened"])
@pytest.mark.slow
def test_every_instruction_equals_gdbs(flags):
    with Target(build("frames", "frames.c", *flags)) as target:
        stops = walks(target, "step", STEPS)
        target.process.send_signal(signal.SIGCONT)
        expected = {tuple(stack) for stack in gdbs_stacks(target, STEPS)}
    ours = {tuple(int(pc) for _, pc, _ in stop): stop for stop in stops}
    assert not [stop for pcs, stop in ours.items() if pcs not in expected] and not expected - set(ours)
    assert all(stop[-1][2] == "_start" for stop in stops)
    assert {"leaf", "saves_registers", "has_large_frame", "has_variable_frame", "handler", "frames"} <= {
        stop[0][2].split(".")[0] for stop in stops}
