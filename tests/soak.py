"""Stops a family of hostile processes a million times, or as often as the argument says; see targets/soak.c."""

import json
import os
import random
import signal
import sys
import tempfile
import time
import types
from pathlib import Path

import harness
from harness import PSTACK, SCRATCH, TIMEOUT, Target, build, finish, run, start_sampler, wait_until

MIN_ROUNDS = 6
MAX_GROWTH_KB = 8192
MAX_GROWTH_DESCRIPTORS = 60  # a process that is just being followed has about 10


def status(pid, key):
    return next(line.split()[1] for line in Path(f"/proc/{pid}/status").read_text().split("\n")
                if line.startswith(key + ":"))


def footprint(pid):
    return int(status(pid, "RssAnon")), len(os.listdir(f"/proc/{pid}/fd"))


def stop_and_continue(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: status(pid, "State") == "T", "it obeys SIGSTOP")
    assert json.loads(run(PSTACK, "--json", pid).stdout)["threads"][0]["state"] == "stopped"
    os.kill(pid, signal.SIGCONT)
    wait_until(lambda: status(pid, "State") == "R", "it obeys SIGCONT")


def kill_a_rival(family, chance):
    with start_sampler(family, "--subprocesses", "--mode", "wall", "-r", 20000, "-o", os.devnull) as rival:
        time.sleep(chance.uniform(0.01, 0.1))
        rival.send_signal(chance.choice([signal.SIGKILL, signal.SIGTERM]))
        rival.wait(TIMEOUT)


def soak(stops):
    """Gives a line of figures."""
    directory = Path(tempfile.mkdtemp(dir=SCRATCH))
    chance = random.Random(1)
    footprints = []
    with Target(build("soak", "soak.c", "-pthread")) as family:
        taker, waiter = map(int, family.greeting.split())
        wait_until(lambda: Path(f"/proc/{waiter}/wchan").read_text() != "0", "the waiter waits")
        with start_sampler(family, "--subprocesses", "--mode", "wall", "-r", 500, "--rotate", 1,
                           "-o", directory / "%s.folded", "--stats", directory / "wide") as wide, \
                start_sampler(types.SimpleNamespace(pid=taker), "--mode", "wall", "-r", 20000, "-o", os.devnull,
                              "--stats", directory / "fast") as fast:
            # It never gives up its CPU, but for a stop.
            while int(status(taker, "voluntary_ctxt_switches")) < stops or len(footprints) < MIN_ROUNDS:
                stop_and_continue(taker)
                kill_a_rival(family, chance)
                run(PSTACK, "--capture", chance.choice(["auto", "ptrace"]), "--subprocesses", family.pid)
                written = len(list(directory.iterdir()))
                wait_until(lambda: len(list(directory.iterdir())) > written, "the sampler writes its next file")
                footprints.append([sum(pair) for pair in zip(footprint(wide.pid), footprint(fast.pid))])
            for sampler in wide, fast:
                sampler.send_signal(signal.SIGINT)
                finish(sampler)
        sent = family.ask()
        wait_until(lambda: int(family.ask().split()[0]) >= int(sent), "every signal is taken")
        taken, disturbed, ended = family.ask().split()
        assert (taken, disturbed, ended) == (sent, "0", "0"), f"{sent=} {taken=} {disturbed=} {ended=}"
    stats = [json.loads((directory / name).read_text()) for name in ("wide", "fast")]
    early = [max(values) for values in zip(*footprints[:len(footprints) // 4 + 1])]
    late = [min(values) for values in zip(*footprints[-3:])]
    assert late[0] < early[0] + MAX_GROWTH_KB and late[1] < early[1] + MAX_GROWTH_DESCRIPTORS, footprints
    return (f"{sum(each['stops'] for each in stats):,} stops by two samplers in {stats[0]['seconds']:.0f} s; "
            f"{int(sent):,} signals sent and taken; "
            f"{early[0]:,} kB and {early[1]} descriptors early on, {late[0]:,} kB and {late[1]} at the end")


if __name__ == "__main__":
    harness.capture = "ptrace"
    print(soak(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
